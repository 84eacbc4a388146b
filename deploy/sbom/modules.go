package main

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
)

var legalFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

// phrases tell the licences in use apart. A module with none of them stops the build, so that a person reads its terms.
var phrases = map[string]*regexp.Regexp{
	"Apache-2.0":     regexp.MustCompile(`Apache License,? Version 2\.0`),
	"Bitstream-Vera": regexp.MustCompile(`Bitstream Vera`),
	"BSD-2-Clause":   regexp.MustCompile(`provided with the distribution\. THIS SOFTWARE`),
	"BSD-3-Clause":   regexp.MustCompile(`to endorse or promote products derived`),
	"Baekmuk":        regexp.MustCompile(`Baekmuk License`),
	"ISC":            regexp.MustCompile(`for any purpose with or without fee is hereby granted`),
	"MIT":            regexp.MustCompile(`free of charge, to any person obtaining a copy of this software`),
	"mplus":          regexp.MustCompile(`M\+ BITMAP FONTS`),
	"OFL-1.1":        regexp.MustCompile(`SIL OPEN FONT LICENSE Version 1\.1|OFL-1\.1`),
}

// termsInReadme states its glyphs' licences nowhere else.
const termsInReadme = "github.com/hajimehoshi/bitmapfont/v3"

// goModules describes all that was linked into a program, and copies each module's licence files below a folder.
func goModules(build *buildinfo.BuildInfo, licences string) ([]cdx.Component, error) {
	versions := map[string]string{}
	list := []string{"list", "-m", "-f", "{{.Path}} {{.Dir}}"}
	for _, module := range build.Deps {
		versions[module.Path], list = module.Version, append(list, module.Path)
	}
	folders, err := goCommand(list...)
	if err != nil {
		return nil, err
	}
	root, err := goCommand("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	versions["stdlib"] = strings.TrimPrefix(build.GoVersion, "go")

	var components []cdx.Component
	for line := range strings.Lines("stdlib " + root + folders) {
		path, folder, _ := strings.Cut(strings.TrimSpace(line), " ")
		licence, err := gather(folder, filepath.Join(licences, path), path == termsInReadme)
		if err != nil {
			return nil, err
		}
		components = append(components,
			component(cdx.ComponentTypeLibrary, path, versions[path], "pkg:golang/"+path, licence))
	}
	return components, nil
}

func goCommand(args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), "go", args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	return string(output), err
}

// gather copies a module's licence files, and returns the SPDX expression of what they hold.
func gather(from, to string, readme bool) (string, error) {
	entries, err := os.ReadDir(from)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(to, 0o755); err != nil {
		return "", err
	}
	var words []string
	for _, entry := range entries {
		if wanted := legalFile.MatchString(entry.Name()) || readme && entry.Name() == "README.md"; !wanted || entry.IsDir() {
			continue
		}
		text, err := os.ReadFile(filepath.Join(from, entry.Name()))
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(to, entry.Name()), text, 0o644); err != nil {
			return "", err
		}
		words = append(words, strings.Fields(string(text))...)
	}
	terms := strings.Join(words, " ")
	found := slices.DeleteFunc(slices.Sorted(maps.Keys(phrases)), func(id string) bool {
		return !phrases[id].MatchString(terms)
	})
	if len(found) == 0 {
		return "", fmt.Errorf("%s has no known licence; read its terms, and add a phrase from them to deploy/sbom", from)
	}
	return strings.Join(found, " AND "), nil
}
