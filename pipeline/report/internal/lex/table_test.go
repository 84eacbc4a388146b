package lex

import (
	"slices"
	"testing"

	"dentinel/pipeline/evidence"
)

func TestTheTablesGiveWordsToWhatHasNone(t *testing.T) {
	entries := WithTableWords([]Entry{{Noun, evidence.Crown, "cap"}}, Size)
	for _, want := range []Entry{
		{Adjective, evidence.Caries, "carious"},
		{Noun, evidence.Caries, "caries"},
		{Adjective, evidence.Impacted, "impacted or malerupted"},
		{Noun, evidence.LesionRelated, "tooth associated lesions"},
		{Quantity, WholeLength, "whole length"},
	} {
		if !slices.Contains(entries, want) {
			t.Errorf("%v is not among the entries", want)
		}
	}
	for _, e := range entries[1:] {
		if e.Sense == evidence.Crown || e.Sense == Size {
			t.Errorf("%v was added", e)
		}
	}
}
