package text

import (
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		saved    string
		fallback encoding.Encoding
		want     string
	}{
		{"", nil, ""},
		{"42°", nil, "42°"},
		{"\xef\xbb\xbf42°", nil, "42°"},
		{"42\xb0", nil, "42°"},
		{"\xff\xfe4\x002\x00\xb0\x00", nil, "42°"},
		{"\xfe\xff\x004\x002\x00\xb0", charmap.Windows1251, "42°"},
		{"\xe7\xf3\xe1", charmap.Windows1251, "зуб"},
		{"зуб", charmap.Windows1251, "зуб"},
		{"4\x002\x00", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "42"},
	} {
		if got, err := Decode([]byte(c.saved), c.fallback); string(got) != c.want || err != nil {
			t.Errorf("%q gives %q, %v, want %q", c.saved, got, err, c.want)
		}
	}
}
