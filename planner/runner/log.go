package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"driftless/internal/lines"
	"driftless/internal/redact"
)

// MaxLog is the size at which a run's log stops growing.
const MaxLog = 4 << 20

// Log is a run's log: masked, stamped a line at a time, and bounded. Writing to it never fails,
// for a run must not be stopped by its log.
type Log struct {
	*lines.Writer
	file *os.File
	size int64
}

// OpenLog appends to the log at path. With an empty path, it discards.
func OpenLog(path string, secrets *redact.Redactor) *Log {
	l := &Log{}
	l.Writer = lines.NewWriter(func(line string) {
		if l.size < MaxLog && strings.TrimSpace(line) != "" {
			l.append(path, secrets.Text(line))
		}
	})
	return l
}

func (l *Log) append(path, line string) {
	if l.file == nil && !l.open(path) {
		return
	}
	if l.size+int64(len(line)) >= MaxLog {
		line, l.size = "driftless: the log has reached its limit of 4 MiB, and the rest is dropped", MaxLog
	}
	written, _ := fmt.Fprintf(l.file, "%s %s\n", time.Now().UTC().Format(time.TimeOnly), strings.ToValidUTF8(line, "\uFFFD"))
	l.size += int64(written)
}

func (l *Log) open(path string) bool {
	l.size = MaxLog
	if path == "" || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return false
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return false
	}
	l.file = file
	if info, err := file.Stat(); err == nil {
		l.size = info.Size()
	}
	return l.size < MaxLog
}

// Printf adds a line of driftless's own.
func (l *Log) Printf(format string, args ...any) {
	l.Flush()
	fmt.Fprintf(l, "driftless: "+format+"\n", args...)
}

// Close ends the log.
func (l *Log) Close() {
	l.Flush()
	if l.file != nil {
		l.file.Close()
	}
}
