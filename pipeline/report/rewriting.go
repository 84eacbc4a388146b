package report

// Rewriting is what a language model made of a draft, and what the guard made of that.
type Rewriting struct {
	Model    string    `json:"model"`
	Sections []Attempt `json:"sections"`
}

// Attempt is the rewriting of one section. Unless it is Accepted, Rewrite and Problems hold
// words that nothing vouches for, which must not reach a PACS.
type Attempt struct {
	Title    string   `json:"title"`
	Draft    string   `json:"draft"`
	Rewrite  string   `json:"rewrite"`
	Verdict  Verdict  `json:"verdict"`
	Problems []string `json:"problems,omitempty"`
}

// Verdict says whether a rewrite stands in for its draft.
type Verdict string

// The verdicts.
const (
	Accepted Verdict = "accepted" // by the guard
	Rejected Verdict = "rejected" // by the guard
	Failed   Verdict = "failed"   // no whole reply came
)
