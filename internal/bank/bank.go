// Package bank completes a dental record from a scan and from a site's earlier records, after the ECCR paper.
//
// A bank's text comes from other patients, so nothing that makes or sends a result may use it.
package bank

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"dentinel/internal/text/overlap"
	"dentinel/pipeline/evidence"
)

// MaxCases is the most that a bank holds.
const MaxCases = 10_000

// Bank is a site's records, each with its scan's embedding.
type Bank struct {
	Format int `json:"format"`
	// Encoder is the digest of the encoder that made the embeddings, and Model made the cases' Evidence.
	Encoder string         `json:"encoder"`
	Model   evidence.Model `json:"model"`
	// Prior holds each field's most typical text: the one whose BLEU score against the others is highest.
	Prior Record `json:"prior"`
	Cases []Case `json:"cases"`
}

// Case is one scan with its record.
type Case struct {
	ID      string  `json:"id"`
	Patient Patient `json:"patient"`
	Record  Record  `json:"record"`
	// Embedding is stored without standardising, so that an erased case leaves no trace in the others.
	Embedding []float32 `json:"embedding"`
	// Evidence is used only to compare the authorities.
	Evidence evidence.Record `json:"evidence"`
}

// Patient identifies the patient of a case.
type Patient struct {
	ID     string `json:"id"`
	Issuer string `json:"issuer,omitempty"`
	Name   string `json:"name,omitempty"`
}

// priors finds the prior of a bank's cases, and of any part of them.
type priors struct {
	cases   []Case
	medoids map[Field]*overlap.Medoids
}

func newPriors(cases []Case) priors {
	p := priors{cases, map[Field]*overlap.Medoids{}}
	for _, field := range Fields() {
		texts := make([]string, len(cases))
		for i, c := range cases {
			texts[i] = c.Record[field]
		}
		p.medoids[field] = overlap.NewMedoids(texts)
	}
	return p
}

func (p priors) find(leftOut func(int) bool) Record {
	prior := Record{}
	for field, medoids := range p.medoids {
		if i := medoids.Find(leftOut); i >= 0 {
			prior[field] = p.cases[i].Record[field]
		}
	}
	return prior
}

// nearest returns the case with the greatest cosine to a query, once all are standardised by the cases' mean and
// deviation. Of equals, the first wins. There must be a case.
func nearest(cases []Case, query []float32) (best *Case, similarity float64) {
	standardise := standardiser(cases)
	wanted, other := make([]float64, len(query)), make([]float64, len(query))
	standardise(wanted, query)
	for i := range cases {
		standardise(other, cases[i].Embedding)
		if cosine := floats.Dot(wanted, other); best == nil || cosine > similarity {
			best, similarity = &cases[i], cosine
		}
	}
	return best, similarity
}

// standardiser returns a function that standardises an embedding and gives it length 1.
func standardiser(cases []Case) func(into []float64, embedding []float32) {
	mean, scale := make([]float64, len(cases[0].Embedding)), make([]float64, len(cases[0].Embedding))
	for _, c := range cases {
		for i, value := range c.Embedding {
			mean[i] += float64(value) / float64(len(cases))
		}
	}
	for _, c := range cases {
		for i, value := range c.Embedding {
			scale[i] += (float64(value) - mean[i]) * (float64(value) - mean[i]) / float64(len(cases))
		}
	}
	for i, variance := range scale {
		// A feature that is the same in every case cannot distinguish them.
		if scale[i] = 0; variance > 1e-14 {
			scale[i] = 1 / math.Sqrt(variance)
		}
	}
	return func(into []float64, embedding []float32) {
		for i, value := range embedding {
			into[i] = (float64(value) - mean[i]) * scale[i]
		}
		if length := math.Sqrt(floats.Dot(into, into)); length > 0 {
			floats.Scale(1/length, into)
		}
	}
}
