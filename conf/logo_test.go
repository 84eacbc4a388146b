package conf

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/internal/testkit/must"
)

func logoOf(width int) []byte {
	var file bytes.Buffer
	must.Do(png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 20))))
	return file.Bytes()
}

func TestALogoThatCannotBeDrawnIsRefused(t *testing.T) {
	for _, c := range []struct {
		file []byte
		want string
	}{
		{[]byte("<svg/>"), "not a whole PNG or JPEG"}, {logoOf(40)[:50], "not a whole PNG or JPEG"},
		{logoOf(5000), "4096 pixels"}, {append(logoOf(40), make([]byte, 256<<10)...), "over 256 KiB"},
	} {
		dir := t.TempDir()
		must.Do(os.WriteFile(filepath.Join(dir, "logo.png"), c.file, 0o600))
		if _, err := load(t, dir, minimal+"results: {logo: logo.png}\n"); err == nil ||
			!strings.Contains(err.Error(), "results.logo") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
