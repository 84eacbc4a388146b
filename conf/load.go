package conf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"
)

const envPrefix = "DENTINEL"

var envSpelling = strings.NewReplacer(".", "_")

// Load reads a settings file, or with an empty path only defaults and variables.
// An error is one line: where the fault is, its key, and how to fix it.
func Load(path string) (*Settings, error) {
	l := loader{path: path, env: true, lines: map[string]int{}, values: viper.New()}
	l.values.SetEnvPrefix(envPrefix)
	l.values.SetEnvKeyReplacer(envSpelling)
	l.values.AutomaticEnv()
	if path != "" {
		tree, err := l.readFile()
		if err != nil {
			return nil, err
		}
		if err := l.values.MergeConfigMap(tree); err != nil {
			return nil, err
		}
	}
	s := new(Settings)
	if err := l.fillSection(reflect.ValueOf(s).Elem(), ""); err != nil {
		return nil, err
	}
	if err := l.check(s); err != nil {
		return nil, err
	}
	return s, nil
}

// loader names each setting by a key such as destinations.0.address.
type loader struct {
	path   string
	env    bool           // whether variables count
	lines  map[string]int // of each key that the file has
	values *viper.Viper
}

// Fault is a setting that breaks a rule.
type Fault struct {
	Place   string // a file and line, a variable, or nothing
	Key     string // such as destinations.0.address
	Problem string // continues a sentence that starts with the key, and ends with how to fix it
}

func (f *Fault) Error() string {
	return strings.TrimPrefix(f.Place+": ", ": ") + f.Key + " " + f.Problem
}

func (l *loader) fault(key, format string, args ...any) error {
	return &Fault{Place: l.place(key), Key: key, Problem: fmt.Sprintf(format, args...)}
}

// place is where a key is set, or else the nearest section that holds it.
func (l *loader) place(key string) string {
	if l.fromEnv(key) {
		return envName(key)
	}
	for at := key; at != ""; at = at[:max(strings.LastIndexByte(at, '.'), 0)] {
		if line := l.lines[at]; line > 0 {
			return fmt.Sprintf("%s, line %d", l.path, line)
		}
	}
	return l.path
}

func envName(key string) string { return envPrefix + "_" + strings.ToUpper(envSpelling.Replace(key)) }

func (l *loader) fromEnv(key string) bool { return l.env && os.Getenv(envName(key)) != "" }

func join(parent, name string) string { return strings.TrimPrefix(parent+"."+name, ".") }

// keysOf lists the settings in a section, those of an embedded struct included.
func keysOf(section reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(section), func(f reflect.StructField) bool { return f.Anonymous })
}

// given reports whether the file or a variable mentions a section.
func (l *loader) given(section reflect.Type, key string) bool {
	_, inFile := l.lines[key]
	return inFile || slices.ContainsFunc(keysOf(section), func(f reflect.StructField) bool {
		return l.fromEnv(join(key, f.Tag.Get("key")))
	})
}

func (l *loader) fillSection(section reflect.Value, key string) error {
	for _, field := range keysOf(section.Type()) {
		if err := l.fill(section.FieldByIndex(field.Index), field.Tag, join(key, field.Tag.Get("key"))); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) fill(v reflect.Value, tag reflect.StructTag, key string) error {
	switch t := v.Type(); {
	case t.Kind() == reflect.Struct:
		return l.fillSection(v, key)
	case t.Kind() == reflect.Pointer:
		if !l.given(t.Elem(), key) {
			return nil
		}
		v.Set(reflect.New(t.Elem()))
		return l.fillSection(v.Elem(), key)
	case t == reflect.TypeFor[[]string]():
		return l.fillWords(v.Addr().Interface().(*[]string), tag, key)
	case t.Kind() == reflect.Slice:
		for i := 0; l.given(t.Elem(), join(key, strconv.Itoa(i))); i++ {
			v.Set(reflect.Append(v, reflect.Zero(t.Elem())))
			if err := l.fillSection(v.Index(i), join(key, strconv.Itoa(i))); err != nil {
				return err
			}
		}
		return nil
	}
	return l.fillScalar(v.Addr().Interface(), tag, key)
}

func (l *loader) fillScalar(target any, tag reflect.StructTag, key string) error {
	text := strings.TrimSpace(l.values.GetString(key))
	if text == "" {
		if tag.Get("required") != "" {
			return l.fault(key, "is missing; add it")
		}
		if text = tag.Get("default"); text == "" {
			return nil
		}
	}
	text, err := choose(tag, text)
	if err == nil {
		err = parse(target, tag, text)
	}
	if err != nil {
		return l.fault(key, "%q %v", text, err)
	}
	if path, ok := target.(*Path); ok && !filepath.IsAbs(text) {
		if !l.env {
			return l.fault(key, "%q is a relative path; give it in full, starting with /", text)
		}
		if !l.fromEnv(key) {
			text = filepath.Join(filepath.Dir(l.path), text)
		}
		text, err = filepath.Abs(text)
		*path = Path(text)
	}
	return err
}

// fillWords reads a list, which may also be one text with commas between its words.
func (l *loader) fillWords(target *[]string, tag reflect.StructTag, key string) error {
	words := strings.Split(tag.Get("default"), ",")
	switch value := l.values.Get(key).(type) {
	case []string:
		words = value
	case string:
		words = strings.Split(value, ",")
	default:
		if tag.Get("default") == "" {
			return nil
		}
	}
	*target = []string{}
	for _, word := range words {
		word, err := choose(tag, strings.TrimSpace(word))
		if err != nil {
			return l.fault(key, "%q %v", word, err)
		}
		*target = append(*target, word)
	}
	return nil
}

// choose spells text as the setting's list of choices does, if it has one.
func choose(tag reflect.StructTag, text string) (string, error) {
	choices := tag.Get("oneof")
	if choices == "" {
		return text, nil
	}
	if lower := strings.ToLower(text); slices.Contains(strings.Split(choices, ","), lower) {
		return lower, nil
	}
	return text, errors.New("is not known; use one of " + strings.ReplaceAll(choices, ",", ", "))
}
