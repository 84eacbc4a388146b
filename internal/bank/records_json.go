package bank

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// jsonVisits reads an object from each case to its fields, or a list of objects that name their case.
func jsonVisits(text string) (visits []visit, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	line, counted := 1, int64(0)
	here := func() int {
		line, counted = line+strings.Count(text[counted:decoder.InputOffset()], "\n"), decoder.InputOffset()
		return line
	}
	seen := set[Field]{}
	opening, err := decoder.Token()
	for err == nil && decoder.More() {
		var v Record
		if v, err = jsonVisit(decoder, opening == json.Delim('{')); err == nil {
			visits = append(visits, visit{here(), v})
		}
		for field := range v {
			seen[field] = true
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if _, end := decoder.Token(); err == nil && !errors.Is(end, io.EOF) {
		err = errors.New("more follows the records")
	}
	if err != nil {
		return nil, fmt.Errorf("near line %d: %w; give one JSON object from each case to its fields", here(), err)
	}
	return visits, checkColumns(slices.Collect(maps.Keys(seen)))
}

func jsonVisit(decoder *json.Decoder, keyed bool) (Record, error) {
	cells := Record{}
	if keyed {
		id, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		cells[caseColumn] = fmt.Sprint(id)
	}
	var object map[string]any
	if err := decoder.Decode(&object); errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil, errors.New("a case is no object")
	} else if err != nil {
		return nil, err
	}
	for key, value := range object {
		field := column(key)
		if field == "" || keyed && field == caseColumn {
			continue
		}
		if _, twice := cells[field]; twice {
			return nil, fmt.Errorf("a case has %s twice", field)
		}
		switch value.(type) {
		case nil:
			cells[field] = ""
		case string, json.Number:
			cells[field] = fmt.Sprint(value)
		default:
			return nil, fmt.Errorf("%s is not text", field)
		}
	}
	return cells, nil
}
