package lettering

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"github.com/go-text/typesetting/font"
	ot "github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/font/opentype/tables"
	"github.com/go-text/typesetting/fontscan"
	"github.com/go-text/typesetting/shaping"
)

// Fonts are the built-in DejaVu Sans and, for what it lacks, the fonts in some folders.
// They are not safe for concurrent use.
type Fonts struct {
	faces     []*font.Face
	installed func() []installedFont
	shaper    shaping.HarfbuzzShaper
}

// installedFont is a font of which only the character map has been read.
type installedFont struct {
	path       string
	index      int // in a collection
	characters font.Cmap
}

// SystemFolders returns the folders in which this machine keeps its fonts.
func SystemFolders() []string {
	folders, _ := fontscan.DefaultFontDirectories(log.New(io.Discard, "", 0)) // it fails if there are none
	return folders
}

// NewFonts returns the fonts. It reads the folders only once a character calls for that.
func NewFonts(folders ...string) (*Fonts, error) {
	builtIn, err := font.ParseTTF(bytes.NewReader(dejavusans.TTF))
	if err != nil {
		return nil, err
	}
	return &Fonts{
		faces: []*font.Face{builtIn}, installed: sync.OnceValue(func() []installedFont { return survey(folders) }),
	}, nil
}

// ResolveFace implements shaping.Fontmap.
func (f *Fonts) ResolveFace(r rune) *font.Face { return cmp.Or(f.find(r), f.faces[0]) }

// find returns a face that can draw r, or nil.
func (f *Fonts) find(r rune) *font.Face {
	for _, face := range f.faces {
		if draws(face, r) {
			return face
		}
	}
	for _, candidate := range f.installed() {
		if _, ok := candidate.characters.Lookup(r); !ok {
			continue
		}
		if face := candidate.load(); face != nil && draws(face, r) {
			f.faces = append(f.faces, face)
			return face
		}
	}
	return nil
}

func draws(face *font.Face, r rune) bool {
	glyph, ok := face.NominalGlyph(r)
	if ok {
		_, ok = face.GlyphDataOutline(glyph)
	}
	return ok && glyph != 0
}

// survey lists the readable fonts in some folders, plain sans-serif ones first. It keeps no cache on
// disk, since an analysis writes nothing outside its own folder.
func survey(folders []string) []installedFont {
	var paths []string
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
			if slices.Contains([]string{".ttf", ".otf", ".ttc", ".otc"}, strings.ToLower(filepath.Ext(path))) {
				paths = append(paths, path)
			}
			return nil
		})
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(cmp.Compare(oddness(a), oddness(b)), cmp.Compare(a, b)) })

	var fonts []installedFont
	for _, path := range slices.Compact(paths) {
		eachFont(path, func(index int, loader *ot.Loader) {
			raw, _ := loader.RawTable(ot.MustNewTag("cmap"))
			table, _, err := tables.ParseCmap(raw)
			if err != nil {
				return
			}
			if characters, _, err := font.ProcessCmap(table, tables.FPNone); err == nil {
				fonts = append(fonts, installedFont{path, index, characters})
			}
		})
	}
	return fonts
}

func oddness(path string) (count int) {
	name := strings.ToLower(filepath.Base(path))
	for _, style := range []string{"bold", "italic", "oblique", "light", "thin", "black", "serif", "mono", "condensed"} {
		count += strings.Count(name, style)
	}
	if !strings.Contains(name, "notosans") {
		count++
	}
	return count
}

func (c installedFont) load() (face *font.Face) {
	eachFont(c.path, func(index int, loader *ot.Loader) {
		if index != c.index {
			return
		}
		if parsed, err := font.NewFont(loader); err == nil {
			face = font.NewFace(parsed)
		}
	})
	return face
}

// eachFont visits the fonts of a file. An unreadable file has none.
func eachFont(path string, visit func(index int, loader *ot.Loader)) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	loaders, _ := ot.NewLoaders(file)
	for index, loader := range loaders {
		visit(index, loader)
	}
}
