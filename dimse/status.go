package dimse

import (
	"errors"
	"fmt"
	"strings"
)

// A Status is the outcome of an operation (PS3.7 annex C).
type Status uint16

// The statuses that this package and its handlers send.
const (
	StatusSuccess                Status = 0x0000
	StatusProcessingFailure      Status = 0x0110
	StatusNoSuchInstance         Status = 0x0112
	StatusInvalidArgument        Status = 0x0115
	StatusInvalidInstance        Status = 0x0117
	StatusClassConflict          Status = 0x0119
	StatusClassNotSupported      Status = 0x0122
	StatusNoSuchAction           Status = 0x0123
	StatusUnrecognizedOperation  Status = 0x0211
	StatusResourceLimitation     Status = 0x0213
	StatusOutOfResources         Status = 0xA700
	StatusSubOperationsFailed    Status = 0xA702
	StatusUnknownDestination     Status = 0xA801
	StatusDataSetMismatch        Status = 0xA900
	StatusSubOperationsWarning   Status = 0xB000
	StatusCannotUnderstand       Status = 0xC000
	StatusCancelled              Status = 0xFE00
	StatusPending                Status = 0xFF00
	StatusPendingUnsupportedKeys Status = 0xFF01
)

var statusMeanings = map[Status]string{
	StatusSuccess:                "success",
	StatusProcessingFailure:      "processing failure",
	StatusNoSuchInstance:         "no such instance",
	StatusInvalidArgument:        "invalid argument value",
	StatusInvalidInstance:        "invalid instance",
	StatusClassConflict:          "class-instance conflict",
	StatusClassNotSupported:      "SOP class not supported",
	StatusNoSuchAction:           "no such action",
	StatusUnrecognizedOperation:  "unrecognized operation",
	StatusResourceLimitation:     "resource limitation",
	StatusOutOfResources:         "out of resources",
	StatusSubOperationsFailed:    "unable to perform sub-operations",
	StatusUnknownDestination:     "move destination unknown",
	StatusDataSetMismatch:        "data set does not match SOP class",
	StatusSubOperationsWarning:   "warning",
	StatusCannotUnderstand:       "cannot understand",
	StatusCancelled:              "cancelled",
	StatusPending:                "pending",
	StatusPendingUnsupportedKeys: "pending, some keys not supported",
}

// String gives the code and, where known, its meaning.
func (s Status) String() string {
	meaning, known := statusMeanings[s]
	if !known {
		return fmt.Sprintf("%04X", uint16(s))
	}
	return fmt.Sprintf("%04X (%s)", uint16(s), meaning)
}

// IsWarning reports whether the operation was done, with a reservation.
func (s Status) IsWarning() bool {
	return s&0xF000 == 0xB000 || s == 0x0001 || s == 0x0107 || s == 0x0116
}

// A StatusError is an operation that was answered with a failure. A handler returns one to choose the status.
// Any other error is answered with a general failure, and its text stays in the log.
type StatusError struct {
	Status  Status
	Comment string // sent as 64 ASCII characters at most
}

func (e *StatusError) Error() string {
	if e.Comment == "" {
		return "status " + e.Status.String()
	}
	return fmt.Sprintf("status %v: %s", e.Status, e.Comment)
}

// outcome is what the peer is told of a handler's error.
func outcome(err error, otherwise Status) (Status, string) {
	if err == nil {
		return StatusSuccess, ""
	}
	if failure, ok := errors.AsType[*StatusError](err); ok && failure.Status != StatusSuccess {
		return failure.Status, longString(failure.Comment)
	}
	return otherwise, "Internal error: see the receiver's log"
}

// longString fits text into a value of VR LO. Some peers ignore a response whose comment does not fit.
func longString(text string) string {
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || r == '\\' {
			return '?'
		}
		return r
	}, text)
	return text[:min(len(text), 64)]
}
