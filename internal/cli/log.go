package cli

import (
	"io"
	"os"
	"path/filepath"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"gopkg.in/natefinch/lumberjack.v2"
)

// openLogFile creates nothing until the first line is written.
func openLogFile() io.WriteCloser {
	return &lumberjack.Logger{Filename: filepath.Join(stateDir(), "decom.log"), MaxSize: 20, MaxBackups: 3}
}

func jsonTo(out io.Writer) zapcore.Core {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.ISO8601TimeEncoder
	return zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.AddSync(out), zap.InfoLevel)
}

func newLogger(core zapcore.Core) *zap.Logger {
	return zap.New(lazyCore{core}, zap.ErrorOutput(zapcore.AddSync(io.Discard)), zap.Fields(zap.Int("pid", os.Getpid())))
}

// lazyCore encodes a logger's fields only if it writes. Temporal makes several loggers for each task, and few ever do.
type lazyCore struct{ zapcore.Core }

func (c lazyCore) With(fields []zapcore.Field) zapcore.Core {
	return lazyCore{zapcore.NewLazyWith(c.Core, fields)}
}

// serverCore sets aside the named loggers, which are the embedded Temporal's.
// It reports every start and stop as errors, which would bury decom's own lines.
type serverCore struct {
	zapcore.Core
	aside zapcore.Core
}

func (c serverCore) With(fields []zapcore.Field) zapcore.Core {
	return serverCore{c.Core.With(fields), c.aside.With(fields)}
}

func (c serverCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if entry.LoggerName != "" {
		return c.aside.Check(entry, checked)
	}
	return c.Core.Check(entry, checked)
}
