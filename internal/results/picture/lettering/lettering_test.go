package lettering

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"dentinel/internal/testkit/peertest"
)

func fonts(t *testing.T, folders ...string) *Fonts {
	t.Helper()
	f, err := NewFonts(folders...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestWithNoFontInstalled(t *testing.T) {
	f := fonts(t)
	for _, name := range []string{"山田 太郎", "王小东", "홍길동", "ﾔﾏﾀﾞ", "やまだ・タロー", "قباني", "שרון", "Արամ", "გიორგი"} {
		if line := f.Shape(name); line.Substituted || len(line.Outline) < 20 || line.Width < 1 {
			t.Errorf("%s: %d segments, %.1f em wide, substituted %t", name, len(line.Outline), line.Width, line.Substituted)
		}
	}
	if reflect.DeepEqual(f.Shape("홍"), f.Shape("길")) {
		t.Error("two characters look alike, as boxes would")
	}
	if got, want := f.Shape("Aก"), f.Shape("A[U+0E01]"); !got.Substituted ||
		!reflect.DeepEqual(got.Outline, want.Outline) {
		t.Error("a character with no font is not spelled out")
	}
}

func TestOrderAndJoining(t *testing.T) {
	f := fonts(t)
	var order []int
	for _, run := range f.runs([]rune("ab שר cd")) {
		for _, glyph := range run.Glyphs {
			order = append(order, glyph.TextIndex())
		}
	}
	if want := []int{0, 1, 2, 4, 3, 5, 6, 7}; !reflect.DeepEqual(order, want) {
		t.Errorf("characters appear in the order %v, want %v", order, want)
	}
	forms := f.runs([]rune("ببب"))[0].Glyphs
	if forms[0].GlyphID == forms[1].GlyphID || forms[1].GlyphID == forms[2].GlyphID {
		t.Error("an Arabic letter has one form at the start, middle and end of a word")
	}
}

func TestInstalledFonts(t *testing.T) {
	const noto = "/usr/share/fonts/truetype/noto/NotoSansDevanagari-Regular.ttf"
	if _, err := os.Stat(noto); err != nil {
		peertest.Missing(t, "a Devanagari font", "the Debian package fonts-noto-core")
	}
	dir := t.TempDir()
	if err := os.Symlink(noto, filepath.Join(dir, "good.ttf")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "broken.ttf"), []byte("not a font"), 0o600); err != nil {
		t.Fatal(err)
	}
	f := fonts(t, dir, filepath.Join(dir, "absent"))
	if line := f.Shape("क्ष"); line.Substituted || len(f.runs([]rune("क्ष"))[0].Glyphs) != 1 {
		t.Error("three characters did not join into their one conjunct")
	}
}
