// Package digest names a value by its content.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Of is the SHA-256 of the value's JSON, in hex. It panics if the value's type has no JSON.
func Of[T any](value T) string {
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(value); err != nil {
		panic(err)
	}
	return hex.EncodeToString(sum.Sum(nil))
}
