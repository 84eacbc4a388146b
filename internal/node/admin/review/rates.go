package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/results/analyze"
	"dentinel/pipeline/evidence"
)

// Rate counts what became of the model's findings in signed reports.
type Rate struct {
	Key        string `json:"key"`
	Accepted   int    `json:"accepted"`
	Rejected   int    `json:"rejected"`   // or dropped because of another edit
	Renumbered int    `json:"renumbered"` // kept, at another position
	Added      int    `json:"added"`      // by the reporter
}

// Acceptance is the share of the model's findings that were signed as they stood, or 0 if it made none.
func (r Rate) Acceptance() float64 {
	return float64(r.Accepted) / float64(max(r.Accepted+r.Rejected+r.Renumbered, 1))
}

// ToothNumbers is the key under which ByLabel counts the teeth that the model called present. The other lists leave
// them out.
const ToothNumbers = "tooth_numbers"

// Rates cover the latest signature of each scan, unless it was retracted.
type Rates struct {
	Reports   int    `json:"reports"`
	ByLabel   []Rate `json:"by_label"`
	ByScanner []Rate `json:"by_scanner"`
	ByModel   []Rate `json:"by_model"`
}

// A tally is the rates of one signed report.
type tally struct {
	Scanner string `json:"scanner"`
	Model   string `json:"model"`
	Labels  []Rate `json:"labels"`
}

type sums map[string]Rate

func (s sums) add(key string, r Rate) {
	sum := s[key]
	s[key] = Rate{
		key, sum.Accepted + r.Accepted, sum.Rejected + r.Rejected, sum.Renumbered + r.Renumbered, sum.Added + r.Added,
	}
}

func (s sums) sorted() []Rate {
	return append([]Rate{}, slices.SortedFunc(maps.Values(s), func(a, b Rate) int { return cmp.Compare(a.Key, b.Key) })...)
}

// count adds one claim: whether the model made it, whether it was signed, and whether at another position.
func (s sums) count(key string, made, signed, moved bool) {
	switch {
	case !made && signed:
		s.add(key, Rate{Added: 1})
	case !made:
	case !signed:
		s.add(key, Rate{Rejected: 1})
	case moved:
		s.add(key, Rate{Renumbered: 1})
	default:
		s.add(key, Rate{Accepted: 1})
	}
}

func (c *correction) rates() []Rate {
	counts := sums{}
	_, items := c.result()
	for i, e := range c.entries {
		if !items[i].Repeats {
			counts.count(string(e.Label), !e.added, items[i].stands(), items[i].Renumbered)
		}
	}
	for position, origin := range c.origins {
		counts.count(ToothNumbers, c.machine.Teeth[origin].State == evidence.Present, c.states[position] == evidence.Present,
			position != origin)
	}
	return counts.sorted()
}

// tally counts a signed job's corrections and keeps the count, which so outlives the job's folder.
func (s *Service) tally(ctx context.Context, jobID string) ([]byte, error) {
	r, err := s.load(ctx, jobID)
	if err != nil {
		return nil, err
	}
	scanner, err := r.scanner()
	if err != nil {
		return nil, err
	}
	model := r.machine.Model
	name := strings.Join(strings.Fields(model.Name+" "+model.Version+" "+model.SHA256[:min(len(model.SHA256), 8)]), " ")
	counted, err := json.Marshal(tally{scanner, name, replay(r.machine, r.signed.Steps).rates()})
	if err != nil {
		return nil, err
	}
	return counted, s.node.Node.Index.SaveTally(ctx, jobID, counted)
}

// scanner names the sender, and the make too, since one PACS may pass on the scans of many.
func (r jobReview) scanner() (string, error) {
	scan, err := analyze.ReadSource(r.folder)
	if err != nil {
		return "", err
	}
	if device := strings.TrimSpace(scan.Header.String(dicom.Manufacturer) + " " +
		scan.Header.String(dicom.ManufacturerModelName)); device != "" {
		return r.job.Sender + " (" + device + ")", nil
	}
	return r.job.Sender, nil
}

// Rates adds up the corrections of all signed reports.
func (s *Service) Rates(ctx context.Context) (Rates, error) {
	signed, err := s.node.Node.Index.SignedReports(ctx)
	if err != nil {
		return Rates{}, err
	}
	labels, scanners, models, reports := sums{}, sums{}, sums{}, 0
	for _, row := range signed {
		if row.Tally == nil {
			if row.Tally, err = s.tally(ctx, row.JobID); row.Removed || errors.Is(err, ErrNoReport) ||
				errors.Is(err, admin.ErrDamaged) {
				continue
			} else if err != nil {
				return Rates{}, err
			}
		}
		var t tally
		if err := json.Unmarshal(row.Tally, &t); err != nil {
			return Rates{}, err
		}
		for _, rate := range t.Labels {
			if labels.add(rate.Key, rate); rate.Key != ToothNumbers {
				scanners.add(t.Scanner, rate)
				models.add(t.Model, rate)
			}
		}
		reports++
	}
	return Rates{reports, labels.sorted(), scanners.sorted(), models.sorted()}, nil
}
