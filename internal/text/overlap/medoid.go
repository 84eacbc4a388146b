package overlap

// maxCandidates bounds the work of finding a medoid, which grows with the square of the texts.
const maxCandidates = 1000

// Medoids finds the most typical of some texts, and of any part of them.
type Medoids struct {
	places []int // of the candidates among the texts
	texts  []Text
	totals []float64
}

// NewMedoids passes over empty texts. Of more than 1,000 others it takes 1,000, evenly spaced.
func NewMedoids(texts []string) *Medoids {
	var filled []int
	for i, text := range texts {
		if text != "" {
			filled = append(filled, i)
		}
	}
	m := &Medoids{totals: make([]float64, min(len(filled), maxCandidates))}
	for i := range m.totals {
		place := filled[i*len(filled)/len(m.totals)]
		m.places, m.texts = append(m.places, place), append(m.texts, Read(texts[place]))
	}
	for i := range m.texts {
		for j := range m.texts {
			m.totals[i] += m.likeness(i, j)
		}
	}
	return m
}

func (m *Medoids) likeness(i, j int) float64 {
	if i == j {
		return 0
	}
	return Count(m.texts[i], m.texts[j]).BLEU(Orders)
}

// Find returns the place of the text with the best mean BLEU-4 against the others, or -1 if there is none.
// The texts that leftOut names, unless it is nil, count for nothing. Of equals, the first wins.
func (m *Medoids) Find(leftOut func(place int) bool) int {
	var kept, gone []int
	for i, place := range m.places {
		if leftOut != nil && leftOut(place) {
			gone = append(gone, i)
		} else {
			kept = append(kept, i)
		}
	}
	const rounding = 1e-9
	medoid, best := -1, -1.0
	for _, i := range kept {
		total := m.totals[i]
		for _, j := range gone {
			total -= m.likeness(i, j)
		}
		if total > best+rounding {
			medoid, best = m.places[i], total
		}
	}
	return medoid
}
