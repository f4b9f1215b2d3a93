package accelerator

import "errors"

// ErrStandAside says that the run has no provider, or that the user supplies their own. It is no fault.
var ErrStandAside = errors.New("nothing to accelerate")

// cause is a kind of fault.
type cause string

const (
	causeChecksum cause = "checksum"
	causeCache    cause = "cache"
	causeCrash    cause = "crash"
	causeOther    cause = "start"
)

// fault is an error that knows its kind.
type fault struct {
	cause cause
	error
}

func (f fault) Unwrap() error { return f.error }

// Cause labels an error of Start or Err, for a metric: "checksum", "cache", "crash" or "start".
func Cause(err error) string {
	known := fault{cause: causeOther}
	errors.As(err, &known)
	return string(known.cause)
}
