// Package lines hands what a process writes to a function, a line at a time.
package lines

import (
	"bytes"
	"sync"
)

// maxLine bounds the memory that a process which never ends its line can take.
const maxLine = 16 << 20

// Writer never fails, for a writer that fails leaves the process blocked on its pipe. It is safe
// for concurrent use.
type Writer struct {
	mu      sync.Mutex
	partial []byte
	emit    func(line string)
}

// NewWriter returns a Writer that calls emit with each line, less its line ending.
func NewWriter(emit func(line string)) *Writer { return &Writer{emit: emit} }

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(data) {
		w.partial = append(w.partial, piece...)
		if piece[len(piece)-1] == '\n' || len(w.partial) > maxLine {
			w.flush()
		}
	}
	return len(data), nil
}

// Flush emits a last line that has no ending.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
}

func (w *Writer) flush() {
	if len(w.partial) > 0 {
		w.emit(string(bytes.TrimRight(w.partial, "\r\n")))
		w.partial = w.partial[:0]
	}
}
