package phrase

import (
	"bytes"
	"encoding/json"

	"driftless/internal/stack"
)

// Value is an output on one line, as JSON whose numbers stay exact.
func Value(value stack.Value, showSensitive bool) string {
	if value.Sensitive && !showSensitive {
		return "(sensitive)"
	}
	// Encoding it afresh undoes the \u003c that other encoders write for "<".
	decoder := json.NewDecoder(bytes.NewReader(value.JSON))
	decoder.UseNumber()
	var decoded any
	if decoder.Decode(&decoded) != nil {
		return "null"
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decoded) // What was decoded can be encoded.
	return string(bytes.TrimSpace(line.Bytes()))
}
