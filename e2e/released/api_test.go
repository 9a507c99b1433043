package released

import (
	"fmt"
	"go/importer"
	gotoken "go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const module = "github.com/ralph-squad/ralph/"

// publicPackages are those that the docs call the library. All others may change.
var publicPackages = []string{"squad", "squad/plan", "squad/provider", "orch/a2a"}

func TestGoNames(t *testing.T) {
	t.Parallel()
	testkit.Empty(t) // has `go test` run this again when a source file changes
	a := api{names: map[types.Type]string{}}
	objects := exportedObjects(t)
	for _, object := range objects {
		a.learnName(object)
	}
	for _, object := range objects {
		a.describe(object)
	}
	checkList(t, "go.txt", a.lines)
}

// exportedObjects reads the public packages as the compiler sees them.
func exportedObjects(t *testing.T) []types.Object {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}")
	for _, path := range publicPackages {
		list.Args = append(list.Args, module+path)
	}
	list.Dir = *source
	list.Stderr = os.Stderr
	out, err := list.Output()
	must(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, export, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = export
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	packages := importer.ForCompiler(gotoken.NewFileSet(), "gc", open)

	var objects []types.Object
	for _, path := range publicPackages {
		pkg, err := packages.Import(module + path)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if gotoken.IsExported(name) {
				objects = append(objects, pkg.Scope().Lookup(name))
			}
		}
	}
	return objects
}

// api gathers a line for each thing that a program can rely on. What no program
// can tell is left out: the names of parameters, and whether a type is an alias.
type api struct {
	// names holds the public name of each type that is an alias of one in another of our packages.
	names map[types.Type]string
	lines []string
}

func qualified(object types.Object) string {
	if object.Pkg() == nil {
		return object.Name()
	}
	return strings.TrimPrefix(object.Pkg().Path(), module) + "." + object.Name()
}

func (a *api) learnName(object types.Object) {
	_, isType := object.(*types.TypeName)
	named, isNamed := types.Unalias(object.Type()).(*types.Named)
	if !isType || !isNamed || named.Obj().Pkg() == nil {
		return
	}
	home, isOurs := strings.CutPrefix(named.Obj().Pkg().Path(), module)
	if isOurs && !slices.Contains(publicPackages, home) {
		a.names[named] = qualified(object)
	}
}

func (a *api) add(format string, args ...any) {
	a.lines = append(a.lines, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (a *api) describe(object types.Object) {
	name := qualified(object)
	switch object := object.(type) {
	case *types.Const:
		a.add("%s const %s = %s", name, a.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add("%s var %s", name, a.spell(object.Type()))
	case *types.Func:
		a.add("%s %s", name, a.spell(object.Type()))
	case *types.TypeName:
		a.describeType(name, object.Type())
	}
}

func (a *api) describeType(name string, typ types.Type) {
	fields, isStruct := typ.Underlying().(*types.Struct)
	if isStruct {
		a.add("%s type struct", name)
		for i := range fields.NumFields() {
			field := fields.Field(i)
			if field.Embedded() && field.Exported() {
				a.add("%s.%s embedded %s %s", name, field.Name(), a.spell(field.Type()), fields.Tag(i))
			} else if field.Exported() {
				a.add("%s.%s field %s %s", name, field.Name(), a.spell(field.Type()), fields.Tag(i))
			}
		}
	} else {
		a.add("%s type %s", name, a.spell(typ.Underlying()))
	}
	if types.IsInterface(typ) {
		return
	}
	a.describeMethods(name, "method", typ)
	a.describeMethods(name, "pointer method", types.NewPointer(typ))
}

func (a *api) describeMethods(name, kind string, receiver types.Type) {
	for method := range types.NewMethodSet(receiver).Methods() {
		if method.Obj().Exported() {
			a.add("%s.%s %s %s", name, method.Obj().Name(), kind, a.spell(method.Type()))
		}
	}
}

func (a *api) spell(typ types.Type) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		if a.names[typ] != "" {
			return a.names[typ]
		}
		return qualified(typ.Obj())
	case *types.Pointer:
		return "*" + a.spell(typ.Elem())
	case *types.Slice:
		return "[]" + a.spell(typ.Elem())
	case *types.Map:
		return "map[" + a.spell(typ.Key()) + "]" + a.spell(typ.Elem())
	case *types.Signature:
		params := a.spellTuple(typ.Params())
		if typ.Variadic() {
			params += "..."
		}
		return fmt.Sprintf("func(%s) (%s)", params, a.spellTuple(typ.Results()))
	case *types.Interface:
		// An interface is pinned whole, since a new method breaks the programs that implement it.
		var methods []string
		for method := range typ.Methods() {
			methods = append(methods, method.Name()+" "+a.spell(method.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	default:
		return typ.String()
	}
}

func (a *api) spellTuple(tuple *types.Tuple) string {
	var spelled []string
	for variable := range tuple.Variables() {
		spelled = append(spelled, a.spell(variable.Type()))
	}
	return strings.Join(spelled, ", ")
}
