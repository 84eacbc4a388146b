package conf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"dentinel/internal/text"
)

const maxFileSize = 1 << 20

// readFile checks the file's shape against Settings, and returns its values as they were typed.
// Viper's own reader would lose the line numbers, and take the AE title 0123 for the number 83.
func (l *loader) readFile() (map[string]any, error) {
	data, err := readUpTo(l.path, maxFileSize+1)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("cannot read the settings (%w); use sudo, and let the node's user read the file", err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the settings (%w); name a settings file with --config", err)
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is over 1 MiB, too large for settings; name a settings file with --config", l.path)
	}
	if data, err = text.Decode(data, nil); err != nil {
		return nil, fmt.Errorf("%s is not text (%w); save it as UTF-8", l.path, err)
	}

	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var tree map[string]any
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && tree == nil:
			return nil, fmt.Errorf("%s holds no settings; remove it, and run \"dentinel config init\"", l.path)
		case errors.Is(err, io.EOF):
			return tree, nil
		case err != nil:
			return nil, fmt.Errorf("%s, %s; %s", l.path, strings.TrimPrefix(err.Error(), "yaml: "), syntaxHint(data))
		}
		switch root := document.Content[0]; {
		case isNull(root):
		case tree != nil:
			return nil, fmt.Errorf("%s, line %d: a second document starts here; remove the ---", l.path, document.Line)
		case root.Kind != yaml.MappingNode:
			return nil, fmt.Errorf("%s, line %d: this is not a setting; write lines such as \"data_dir: ./data\"",
				l.path, root.Line)
		default:
			if tree, err = l.readSection(root, reflect.TypeFor[Settings](), ""); err != nil {
				return nil, err
			}
		}
	}
}

func readUpTo(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, size))
}

// syntaxHint names what copying from a web page leaves behind, as that is hard to see.
func syntaxHint(text []byte) string {
	switch {
	case bytes.Contains(text, []byte("\u00a0")):
		return "replace the file's no-break spaces with plain ones"
	case bytes.Contains(text, []byte("```")):
		return "remove the lines with ```"
	}
	return "save it as UTF-8, indent with spaces, and put values with special characters in 'single quotes'"
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func (l *loader) readSection(n *yaml.Node, section reflect.Type, key string) (map[string]any, error) {
	fields := keysOf(section)
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Tag.Get("key")
	}
	if n.Kind != yaml.MappingNode && !isNull(n) {
		return nil, l.fault(key, "is a section; indent its keys under it, each with a space after the colon: %s",
			strings.Join(names, ", "))
	}
	values := map[string]any{}
	for pair := range slices.Chunk(n.Content, 2) {
		name, line := pair[0].Value, pair[0].Line
		child := join(key, name)
		known := slices.Index(names, name)
		if known < 0 {
			return nil, fmt.Errorf("%s, line %d: %q is not a setting; the keys here are %s",
				l.path, line, child, strings.Join(names, ", "))
		}
		if first, repeated := l.lines[child]; repeated {
			return nil, fmt.Errorf("%s, line %d: %s is already set on line %d; keep one", l.path, line, child, first)
		}
		l.lines[child] = line
		value, err := l.read(pair[1], fields[known].Type, child)
		if err != nil {
			return nil, err
		}
		values[name] = value
	}
	return values, nil
}

func (l *loader) read(n *yaml.Node, t reflect.Type, key string) (any, error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	switch {
	case t.Kind() == reflect.Pointer:
		return l.readSection(n, t.Elem(), key)
	case t.Kind() == reflect.Struct:
		return l.readSection(n, t, key)
	case t == reflect.TypeFor[[]string]() && n.Kind == yaml.SequenceNode:
		return readList[string](l, n, t.Elem(), key)
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		if n.Kind != yaml.SequenceNode && !isNull(n) {
			return nil, l.fault(key, `is a list; start each entry with "- "`)
		}
		return readList[any](l, n, t.Elem(), key)
	case n.Kind != yaml.ScalarNode:
		return nil, l.fault(key, "takes one value; remove the brackets, or put the value in quotes")
	case isNull(n) || strings.TrimSpace(n.Value) == "":
		return nil, l.fault(key, "has no value; give one, or remove the key")
	}
	return n.Value, nil
}

func readList[T any](l *loader, n *yaml.Node, element reflect.Type, key string) ([]T, error) {
	list := []T{}
	for i, item := range n.Content {
		child := join(key, strconv.Itoa(i))
		l.lines[child] = item.Line
		value, err := l.read(item, element, child)
		if err != nil {
			return nil, err
		}
		list = append(list, value.(T))
	}
	return list, nil
}
