package overlap

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/testkit/peertest"
)

func someTexts(count int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("Tooth tooth teeth 36 3.6 33-35 is are missing , . the canal (left) Über 牙列 1.5mm a_b ½")
	texts := make([]string, count)
	for i := range texts {
		for range random.IntN(30) {
			texts[i] += words[random.IntN(len(words))] + " "
		}
	}
	return texts
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestBLEUAndROUGEAgreeWithTheirPackages(t *testing.T) {
	python := peertest.Python(t, "nltk", "rouge_score")
	texts := append(someTexts(120), "", "tooth", "tooth", "", "no word", "in common", "the same four words",
		"the same four words")
	input, err := json.Marshal(texts)
	path := filepath.Join(t.TempDir(), "texts.json")
	if err != nil || os.WriteFile(path, input, 0o600) != nil {
		t.Fatal("cannot write the texts")
	}
	var want struct {
		Corpus float64
		BLEU   [][Orders]float64
		ROUGE  []float64
	}
	if err := json.Unmarshal([]byte(peertest.Run(t, python, "testdata/peers.py", path)), &want); err != nil {
		t.Fatal(err)
	}
	var corpus Counts
	for i := range len(texts) / 2 {
		candidate, reference := Read(texts[2*i]), Read(texts[2*i+1])
		corpus.Add(candidate, reference)
		for n, bleu := range want.BLEU[i] {
			near(t, "BLEU of "+texts[2*i], Count(candidate, reference).BLEU(n+1), bleu, 1e-12)
		}
		near(t, "ROUGE-L of "+texts[2*i], ROUGEL(candidate, reference), want.ROUGE[i], 1e-12)
	}
	near(t, "the corpus's BLEU", corpus.BLEU(Orders), want.Corpus, 1e-12)
}

func TestMETEOR(t *testing.T) {
	for _, c := range []struct {
		candidate, reference string
		want                 float64
	}{
		{"a b c d", "a b c d", 1 - 0.5/64},
		{"c d a b", "a b c d", 1 - 0.5/8},
		{"a x b", "a b", 10 * (2.0 / 3) / (1 + 9*2.0/3) * 0.5}, // a stray word parts the chunks
		{"a b", "a x a b", 10 * 0.5 / (0.5 + 9) * 0.5},         // the first a is taken, though the second would join b
		{"a", "b", 0},
		{"", "", 0},
	} {
		near(t, c.candidate+" against "+c.reference, METEOR(Read(c.candidate), Read(c.reference)), c.want, 1e-12)
	}
}

// The rows are those of Table 4 in the EviDent-CBCT paper, which rounds each figure to four places.
func TestAggregateReproducesTheChallengesTable(t *testing.T) {
	for _, row := range [][4]float64{
		{0.3924, 0.1476, 0.3269, 0.3614}, {0.3245, 0.1206, 0.3171, 0.3033}, {0.2321, 0.0865, 0.2828, 0.2226},
	} {
		near(t, "the aggregate", Aggregate(row[0], row[1], row[2]), row[3], 1e-4)
	}
}

func TestMedoid(t *testing.T) {
	texts := []string{
		"", "quite another matter", "pain in a lower tooth", "pain in a lower back tooth",
		"a lower back tooth is loose", "", "",
	}
	if got := NewMedoids(texts).Find(nil); got != 3 {
		t.Errorf("the medoid is text %d, want 3", got)
	}
	if got := NewMedoids([]string{"", ""}).Find(nil); got != -1 {
		t.Errorf("empty texts have the medoid %d", got)
	}
}

func TestALeftOutTextHasNoSayInTheMedoid(t *testing.T) {
	texts := someTexts(25)
	all := NewMedoids(texts)
	for out := range texts {
		rest := slices.Clone(texts)
		rest[out] = ""
		if got, want := all.Find(func(i int) bool { return i == out }), NewMedoids(rest).Find(nil); got != want {
			t.Errorf("without text %d the medoid is %d, want %d", out, got, want)
		}
	}
}
