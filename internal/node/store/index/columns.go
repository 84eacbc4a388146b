package index

import (
	"bytes"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/dicom/query"
	"dentinel/internal/node/lifecycle"
)

// Time is a column of Unix milliseconds. NULL reads as the zero time.
type Time struct{ time.Time }

// Now returns the current time.
func Now() Time { return Time{time.Now()} }

// Scan implements sql.Scanner.
func (t *Time) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		*t = Time{}
	case int64:
		t.Time = time.UnixMilli(value)
	default:
		return fmt.Errorf("%T is not a time", value)
	}
	return nil
}

// Value implements driver.Valuer.
func (t Time) Value() (driver.Value, error) {
	if t.IsZero() {
		return nil, nil
	}
	return t.UnixMilli(), nil
}

// Header is a column that holds the query keys of a data set. NULL is a nil data set.
type Header struct{ *dicom.Dataset }

// Scan implements sql.Scanner.
func (h *Header) Scan(value any) (err error) {
	if encoded, ok := value.([]byte); ok {
		h.Dataset, err = dicom.Decode(bytes.NewReader(encoded), dicom.ExplicitVRLittleEndian)
	}
	return err
}

// Value implements driver.Valuer.
func (h Header) Value() (driver.Value, error) {
	if h.Dataset == nil {
		return nil, nil
	}
	return []byte(query.Index(h.Dataset)), nil
}

// array passes a list as one argument, for json_each.
func array[T ~string | int64](values []T) string {
	text, _ := json.Marshal(append([]T{}, values...)) // These types can always be marshalled.
	return string(text)
}

// The states as literals, since SQLite uses a partial index only for a statement that spells out its condition.
const (
	held      = `'` + string(lifecycle.Held) + `'`
	queued    = `'` + string(lifecycle.Queued) + `'`
	analysed  = `'` + string(lifecycle.Analysed) + `'`
	retracted = `'` + string(lifecycle.Retracted) + `'`

	owed      = `'` + string(lifecycle.Owed) + `'`
	waiting   = `'` + string(lifecycle.Waiting) + `'`
	excluded  = `'` + string(lifecycle.Excluded) + `'`
	taken     = `'` + string(lifecycle.Taken) + `'`
	retrieved = `'` + string(lifecycle.Retrieved) + `'`
	cancelled = `'` + string(lifecycle.Cancelled) + `'`
)
