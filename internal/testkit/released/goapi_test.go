package released

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestTheExportedGoAPIIsCompatible(t *testing.T) {
	t.Parallel()
	files := token.NewFileSet()
	imports := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		output := strings.Fields(peertest.Run(t, "go", "list", "-export", "-f", "{{.Export}}", path))
		return os.Open(output[len(output)-1])
	})
	compile := func(source string) *types.Package {
		file, err := parser.ParseFile(files, "go-api.txt", source, 0)
		must.Succeed(t, err)
		pkg, err := (&types.Config{Importer: imports}).Check("api", files, []*ast.File{file}, nil)
		must.Succeed(t, err)
		return pkg
	}

	var public []*types.Package
	const libraries = `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`
	for path := range strings.FieldsSeq(peertest.Run(t, "go", "list", "-find", "-f", libraries, "dentinel/...")) {
		if !isInternal(path) {
			pkg, err := imports.Import(path)
			must.Succeed(t, err)
			public = append(public, pkg)
		}
	}
	today := flatten(public)
	for _, change := range apidiff.Changes(compile(stored(t, "go-api.txt", today)), compile(today)).Changes {
		if !change.Compatible {
			t.Error(change.Message)
		}
	}
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// flatten declares the packages' exported names, and every type of this module that they lead to, as the source of
// one package. Unlike the compiler's export data, source stays readable by later versions of Go.
//
// A type that other programs cannot name is unexported there. So apidiff lets it move or change its name, and still
// compares its exported fields and methods, which they can use. Across packages it would compare only the path.
func flatten(packages []*types.Package) string {
	f := flattener{packages: map[string]*types.Package{}, declarations: map[string]string{}}
	for _, pkg := range packages {
		f.declarations[pkg.Path()] = fmt.Sprintf("const %s = %q\n", flatName(pkg.Path(), true), "package "+pkg.Name())
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				f.declare(pkg.Scope().Lookup(name))
			}
		}
	}
	source := "package api\n\n"
	for _, path := range slices.Sorted(maps.Keys(f.packages)) {
		if !strings.HasPrefix(path, "dentinel/") {
			source += fmt.Sprintf("import %q\n", path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.declarations)) {
		source += "\n" + f.declarations[name]
	}
	return source
}

func flatName(path string, exported bool) string {
	if exported {
		path = strings.ToUpper(path[:1]) + path[1:]
	}
	return strings.ReplaceAll(path, "/", "_")
}

type flattener struct {
	packages     map[string]*types.Package // holds those that a type has mentioned, by path
	declarations map[string]string
}

var ownType = regexp.MustCompile(`(dentinel/[\w/]+)\.(\w+)`)

// spell writes a type as source, and declares the types of this module that it mentions.
func (f flattener) spell(t types.Type) string {
	text := types.TypeString(t, func(pkg *types.Package) string {
		f.packages[pkg.Path()] = pkg
		if strings.HasPrefix(pkg.Path(), "dentinel/") {
			return pkg.Path()
		}
		return pkg.Name()
	})
	return ownType.ReplaceAllStringFunc(text, func(qualified string) string {
		path, name, _ := strings.Cut(qualified, ".")
		return f.declare(f.packages[path].Scope().Lookup(name))
	})
}

// declare adds an object's declaration, and returns its name there.
func (f flattener) declare(object types.Object) string {
	path := object.Pkg().Path()
	name := flatName(path, object.Exported() && !isInternal(path)) + "_" + object.Name()
	if _, declared := f.declarations[name]; declared {
		return name
	}
	f.declarations[name] = "" // A type may mention itself.
	var text string
	switch object := object.(type) {
	case *types.Const:
		value := object.Val().ExactString()
		if object.Val().Kind() == constant.Float {
			value = "1.0 * " + value // The exact form is a fraction, which would be divided as integers.
		}
		if typ := f.spell(object.Type()); !strings.HasPrefix(typ, "untyped ") {
			value = typ + "(" + value + ")"
		}
		text = fmt.Sprintf("const %s = %s\n", name, value)
	case *types.Var:
		text = fmt.Sprintf("var %s %s\n", name, f.spell(object.Type()))
	case *types.Func:
		text = "func " + name + f.signature(object)
		if object.Signature().TypeParams() != nil {
			text += " { panic(0) }" // Only a generic function must have a body.
		}
		text += "\n"
	case *types.TypeName:
		if alias, ok := object.Type().(*types.Alias); ok {
			text = fmt.Sprintf("type %s = %s\n", f.spell(alias), f.spell(alias.Rhs()))
		} else {
			text = f.definition(object.Type().(*types.Named))
		}
	}
	f.declarations[name] = text
	return name
}

func (f flattener) signature(function *types.Func) string {
	return strings.TrimPrefix(f.spell(function.Type()), "func")
}

func (f flattener) definition(t *types.Named) string {
	text := fmt.Sprintf("type %s %s\n", f.spell(t), f.underlying(t))
	for method := range t.Methods() {
		if method.Exported() {
			receiver := f.spell(method.Signature().Recv().Type())
			text += fmt.Sprintf("func (%s) %s%s\n", receiver, method.Name(), f.signature(method))
		}
	}
	return text
}

// underlying leaves out a struct's unexported fields, but keeps whether it can be compared.
func (f flattener) underlying(t *types.Named) string {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return f.spell(t.Underlying())
	}
	text := "struct {\n"
	for field := range s.Fields() {
		if field.Embedded() {
			text += "\t" + f.spell(field.Type()) + "\n"
		}
		// An embedded type of this module gets a new name, so its field's own name is declared too.
		if field.Exported() && (!field.Embedded() || ownType.MatchString(field.Type().String())) {
			text += "\t" + field.Name() + " " + f.spell(field.Type()) + "\n"
		}
	}
	if !types.Comparable(t) {
		text += "\t_ func()\n"
	}
	return text + "}"
}
