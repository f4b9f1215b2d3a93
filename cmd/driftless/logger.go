package main

import (
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// newLogger writes for a person at a terminal, and JSON anywhere else. It samples nothing: two
// stacks that say the same thing are two facts.
func newLogger(out *screen, level zapcore.Level) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.TimeKey = "time"
	format.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	format.EncodeDuration = zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(format)
	if out.terminal {
		format.EncodeTime = zapcore.TimeEncoderOfLayout(time.TimeOnly)
		format.EncodeLevel = zapcore.CapitalLevelEncoder
		if out.coloured {
			format.EncodeLevel = zapcore.CapitalColorLevelEncoder
		}
		encoder = zapcore.NewConsoleEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(out)), level))
}
