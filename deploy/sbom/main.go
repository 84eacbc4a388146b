// Command sbom writes a staged product's CycloneDX bill of materials, and gathers the licences that must go with it.
//
//	go run ./deploy/sbom STAGE VERSION ONNXRUNTIME_VERSION
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"dentinel/internal/analysis/model"
)

func main() {
	err := errors.New("give STAGE, VERSION and ONNXRUNTIME_VERSION")
	if len(os.Args) == 4 {
		err = write(os.Args[1], os.Args[2], os.Args[3])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sbom:", err)
		os.Exit(1)
	}
}

func write(stage, version, runtimeVersion string) error {
	program, docs := filepath.Join(stage, "bin/dentinel"), filepath.Join(stage, "share/doc/dentinel")
	build, err := buildinfo.ReadFile(program)
	if err != nil {
		return err
	}
	product := component(cdx.ComponentTypeApplication, "dentinel", version, "pkg:generic/dentinel", "Apache-2.0")
	runtime := component(cdx.ComponentTypeLibrary, "onnxruntime", runtimeVersion,
		"pkg:github/microsoft/onnxruntime", "MIT")
	if err := errors.Join(pin(&product, program),
		pin(&runtime, filepath.Join(stage, "lib/dentinel/libonnxruntime.so"))); err != nil {
		return err
	}
	weights, err := builtInModel()
	if err != nil {
		return err
	}
	modules, err := goModules(build, filepath.Join(docs, "licences"))
	if err != nil {
		return err
	}
	components := append([]cdx.Component{runtime, weights}, modules...)
	var references []string
	for _, c := range components {
		references = append(references, c.BOMRef)
	}

	bom := cdx.NewBOM()
	bom.Metadata, bom.Components = &cdx.Metadata{Component: &product}, &components
	bom.Dependencies = &[]cdx.Dependency{{Ref: product.BOMRef, Dependencies: &references}}
	file, err := os.Create(filepath.Join(docs, "sbom.cdx.json"))
	if err != nil {
		return err
	}
	return errors.Join(cdx.NewBOMEncoder(file, cdx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(bom,
		cdx.SpecVersion1_6), file.Close())
}

func component(kind cdx.ComponentType, name, version, purl, licence string) cdx.Component {
	purl += "@" + strings.ReplaceAll(version, "+", "%2B")
	return cdx.Component{
		Type: kind, Name: name, Version: version, BOMRef: purl, PackageURL: purl,
		Licenses: &cdx.Licenses{{Expression: licence}},
	}
}

func pin(c *cdx.Component, path string) error {
	content, err := os.ReadFile(path)
	c.Hashes = &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: fmt.Sprintf("%x", sha256.Sum256(content))}}
	return err
}

func builtInModel() (cdx.Component, error) {
	m, err := model.Inspect("")
	if err != nil {
		return cdx.Component{}, err
	}
	c := component(cdx.ComponentTypeMachineLearningModel, m.Name, m.Version, "pkg:generic/"+m.Name, m.Licence)
	c.Description = m.Validation + " The hash is that of its manifest, which pins each file and which each report names."
	c.Hashes = &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: m.Identity().SHA256}}
	return c, nil
}
