package main

import (
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// newLogger writes for a person, or JSON for a collector. It samples nothing: two
// stacks that say the same thing are two facts.
func newLogger(out *screen, level zapcore.Level, asJSON bool) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.TimeKey = "time"
	format.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	format.EncodeDuration = zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(format)
	if !asJSON {
		format.EncodeTime = zapcore.TimeEncoderOfLayout(time.TimeOnly)
		format.EncodeLevel = zapcore.CapitalLevelEncoder
		if out.coloured {
			format.EncodeLevel = zapcore.CapitalColorLevelEncoder
		}
		encoder = zapcore.NewConsoleEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(out)), level))
}
