// Command unusedmethods lists the exported methods that no product code names, for "make lint".
//
// It closes a gap in deadcode, which takes every exported method of a type for live once a value of
// that type has been put in an interface. Its arguments are the product's main packages.
package main

import (
	"fmt"
	"go/types"
	"log"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

// calledByLibraries are methods that libraries find through interfaces which the product's imports do not export.
var calledByLibraries = []string{"Error", "Unwrap", "Is", "As", "MarshalText", "UnmarshalText", "DropResponse"}

func main() {
	const needs = packages.NeedName | packages.NeedModule | packages.NeedImports | packages.NeedDeps
	roots, err := packages.Load(&packages.Config{Mode: needs, BuildFlags: []string{"-tags=window"}}, os.Args[1:]...)
	if err != nil {
		log.Fatal(err)
	}
	var ours []string
	for p := range packages.Postorder(roots) {
		if p.Module != nil && p.Module.Main {
			ours = append(ours, p.PkgPath)
		}
	}
	product, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, BuildFlags: []string{"-tags=window"}}, ours...)
	if err != nil || packages.PrintErrors(product) > 0 {
		log.Fatal("the product does not compile: ", err)
	}
	named, interfaces := usage(product)
	for _, p := range product {
		for _, object := range p.TypesInfo.Defs {
			method, isFunction := object.(*types.Func)
			if isFunction && method.Exported() && method.Signature().Recv() != nil && !named[method] && !interfaces.need(method) {
				fmt.Printf("%s: unused method: %s\n", p.Fset.Position(method.Pos()), method.FullName())
			}
		}
	}
}

// interfaceSet holds interfaces by the name of each of their methods.
type interfaceSet map[string][]*types.Interface

func (set interfaceSet) add(t types.Type) {
	if contract, isInterface := t.Underlying().(*types.Interface); isInterface {
		for method := range contract.Methods() {
			set[method.Name()] = append(set[method.Name()], contract)
		}
	}
}

// need reports whether an interface has a method of that name and signature, and so may be what calls it.
func (set interfaceSet) need(method *types.Func) bool {
	for _, contract := range set[method.Name()] {
		for wanted := range contract.Methods() {
			if wanted.Name() == method.Name() && types.Identical(wanted.Type(), method.Type()) {
				return true
			}
		}
	}
	return slices.Contains(calledByLibraries, method.Name())
}

// usage gives the functions that the packages name, and the interfaces that they or their imports declare.
func usage(product []*packages.Package) (named map[*types.Func]bool, interfaces interfaceSet) {
	named, interfaces = map[*types.Func]bool{}, interfaceSet{}
	for _, p := range product {
		for _, object := range p.TypesInfo.Uses {
			if function, isFunction := object.(*types.Func); isFunction {
				named[function.Origin()] = true
			}
		}
		for _, expression := range p.TypesInfo.Types {
			interfaces.add(expression.Type)
		}
		for _, imported := range p.Types.Imports() {
			for _, name := range imported.Scope().Names() {
				interfaces.add(imported.Scope().Lookup(name).Type())
			}
		}
	}
	return named, interfaces
}
