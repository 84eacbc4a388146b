package conf

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/spf13/viper"
)

// WithPeers returns a copy of the settings that has these modalities and destinations in place of its own.
// They are trimmed, given their defaults and checked as the file's are; a zero field counts as left out.
// The error is a *Fault, whose key counts the entries as they are given here.
func (s *Settings) WithPeers(modalities []Modality, destinations []Destination) (*Settings, error) {
	l := loader{lines: map[string]int{}, values: viper.New()}
	next := *s
	next.Modalities, next.Destinations = nil, nil
	for _, list := range []struct {
		key      string
		from, to any
	}{{"modalities", modalities, &next.Modalities}, {"destinations", destinations, &next.Destinations}} {
		l.spell(reflect.ValueOf(list.from), list.key)
		if err := l.fill(reflect.ValueOf(list.to).Elem(), "", list.key); err != nil {
			return nil, err
		}
	}
	if err := l.checkPeers(&next); err != nil {
		return nil, err
	}
	return &next, nil
}

// spell records a value as text under its key, as if a file had it.
func (l *loader) spell(v reflect.Value, key string) {
	switch words, isWords := v.Interface().([]string); {
	case v.Kind() == reflect.Struct:
		l.lines[key] = 0
		for _, field := range keysOf(v.Type()) {
			l.spell(v.FieldByIndex(field.Index), join(key, field.Tag.Get("key")))
		}
	case v.IsZero():
	case v.Kind() == reflect.Pointer:
		l.spell(v.Elem(), key)
	case isWords:
		l.values.Set(key, words)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			l.spell(v.Index(i), join(key, strconv.Itoa(i)))
		}
	default:
		l.values.Set(key, fmt.Sprint(v.Interface()))
	}
}
