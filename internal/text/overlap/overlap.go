// Package overlap measures how many words two texts share, as the ODIN 2026 challenge does.
package overlap

import (
	"hash/maphash"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Orders is the length of the longest run of tokens that BLEU counts.
const Orders = 4

var (
	token = regexp.MustCompile(`[\pL\pN_]+|[^\pL\pN_\s\pZ]`)
	seed  = maphash.MakeSeed()
)

// Text is a text that is ready to be compared.
type Text struct {
	tokens []string
	grams  [Orders][]uint64 // the sorted hashes of each run of 1 to 4 tokens
}

// Read cuts a text into lower-cased runs of word characters, and single symbols.
func Read(text string) Text {
	t := Text{tokens: token.FindAllString(strings.ToLower(text), -1)}
	for n := range Orders {
		for i := 0; i+n < len(t.tokens); i++ {
			t.grams[n] = append(t.grams[n], maphash.String(seed, strings.Join(t.tokens[i:i+n+1], " ")))
		}
		slices.Sort(t.grams[n])
	}
	return t
}

// Counts are what BLEU needs of one pair of texts, or of a corpus.
type Counts struct {
	matched, made  [Orders]int
	length, wanted int
}

// Count compares a candidate with its reference.
func Count(candidate, reference Text) (c Counts) {
	c.Add(candidate, reference)
	return c
}

// Add takes another pair into the corpus.
func (c *Counts) Add(candidate, reference Text) {
	for n := range Orders {
		c.matched[n] += shared(candidate.grams[n], reference.grams[n])
		c.made[n] += max(len(candidate.grams[n]), 1)
	}
	c.length += len(candidate.tokens)
	c.wanted += len(reference.tokens)
}

func shared(a, b []uint64) (count int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			a, b, count = a[1:], b[1:], count+1
		}
	}
	return count
}

// BLEU is that of orders 1 to order. An order without a match counts 0.1 of one: NLTK's smoothing method 1.
func (c Counts) BLEU(order int) float64 {
	if c.matched[0] == 0 {
		return 0
	}
	precision := 1.0
	for n := range order {
		precision *= max(float64(c.matched[n]), 0.1) / float64(c.made[n])
	}
	brevity := math.Exp(min(0, 1-float64(c.wanted)/float64(c.length)))
	return brevity * math.Pow(precision, 1/float64(order))
}

// METEOR uses exact matches alone. Each token of the candidate takes the earliest unused one of the reference.
func METEOR(candidate, reference Text) float64 {
	unused := map[string][]int{}
	for i, word := range reference.tokens {
		unused[word] = append(unused[word], i)
	}
	matches, chunks, next := 0.0, 0.0, -1
	for _, word := range candidate.tokens {
		places := unused[word]
		if len(places) == 0 {
			next = -1
			continue
		}
		if matches++; places[0] != next {
			chunks++
		}
		unused[word], next = places[1:], places[0]+1
	}
	if matches == 0 {
		return 0
	}
	p, r := matches/float64(len(candidate.tokens)), matches/float64(len(reference.tokens))
	scatter := chunks / matches
	return 10 * p * r / (r + 9*p) * (1 - 0.5*scatter*scatter*scatter)
}

// ROUGEL is the F1 of the longest common subsequence.
func ROUGEL(candidate, reference Text) float64 {
	longest := make([]int, len(reference.tokens)+1)
	for _, word := range candidate.tokens {
		diagonal := 0
		for j, wanted := range reference.tokens {
			above := longest[j+1]
			if longest[j+1] = max(above, longest[j]); word == wanted {
				longest[j+1] = diagonal + 1
			}
			diagonal = above
		}
	}
	return 2 * float64(longest[len(reference.tokens)]) / float64(max(len(candidate.tokens)+len(reference.tokens), 1))
}

// Aggregate is the challenge's score.
func Aggregate(logicalF1, bleu4, meteor float64) float64 { return 0.8*logicalF1 + 0.2*(bleu4+meteor)/2 }
