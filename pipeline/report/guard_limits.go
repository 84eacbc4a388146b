package report

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

var itemRoles = []role{noun, adjective, teeth, structure, canal, nearness, running, course, topic, quantity}

// isLimitation reports whether some terms say what is not known.
func isLimitation(ts termList) bool {
	return ts.has(unassessed, assessed, notExcluded, reason) || ts.has(outside) && ts.has(teeth, noun)
}

// The shapes that one limitation may take. I is a list of items, O "not assessed", R a reason,
// X "cannot be ruled out", N "no", V "seen" and A "assessed". Each shape has one reason for all its items.
var (
	withReason  = regexp.MustCompile(`^(O*(IO*)+RO*|O*RO*(IO*)+|IO*RO*(LIO*|IO+)+|NIAR|RNIA|IRNIA|NIAIR|O*IO*RO*N?IA|IOIAR)$`)
	withoutOne  = regexp.MustCompile(`^(IO|OI|NIA)$`)
	unexcluded  = regexp.MustCompile(`^O?((V*NIV?I?)+O?X|IO?(NV|VN)O?X|(NV|VN)O?XO?I|NVIX|XI(NV|VN)|IO?X(NV|VN)|X(NV|VN)I)O?$`)
	shapeLetter = map[role]byte{unassessed: 'O', reason: 'R', outside: 'R', notExcluded: 'X', negation: 'N', affirmation: 'V', assessed: 'A', likewise: 'L'}
)

// limitations reads a run of them, each parted from the next by a comma or a conjunction.
func (r *strictReader) limitations(ts termList) error {
	for i := range ts {
		if err := r.number(ts, i); err != nil {
			return err
		}
	}
	ts = plainLimits(ts)
	isMarked := ts.has(unassessed, assessed)
	// from[i] is how the terms from i on divide, if they do.
	from := map[int][]termList{len(ts): {}}
	for start := len(ts) - 1; start >= 0; start-- {
		if start > 0 && !ts[start].is(joiners...) {
			continue
		}
		for end := len(ts); end > start; end-- {
			// The longest reading counts, unless ", and" or a semicolon offers a shorter.
			if rest, ok := from[end]; ok && (from[start] == nil || ts[end].is(andThen, stop)) {
				if _, ok := reasonOf(ts[start:end], isMarked); ok {
					from[start] = append([]termList{ts[start:end]}, rest...)
				}
			}
		}
	}
	if from[0] == nil {
		return errors.New("cannot tell what was not assessed, and why")
	}
	for _, group := range from[0] {
		why, _ := reasonOf(group, isMarked)
		if why == sameReason {
			why = r.lastReason
		}
		r.lastReason = why
		if err := r.items(group, why); err != nil {
			return err
		}
	}
	r.earlier, r.last = nil, nil
	return nil
}

// plainLimits reads "not in the scan" as the reason that it is here, "and neither" as "nor",
// and the name of a measurement as something that can be left open.
func plainLimits(ts termList) termList {
	var plain termList
	for i, t := range ts {
		last := plain.at(len(plain) - 1)
		switch {
		case t.sense == included && t.is(extent) && last.is(negation):
			plain[len(plain)-1] = term{span: t.span, role: outside, sense: outOfView}
		case t.sense == included && t.is(extent) && last.is(outside), t.is(measuring) && ts.at(i+1).is(quantity):
		case t.is(quantity):
			plain = append(plain, term{span: t.span, role: topic, sense: t.sense})
		case t.sense == "neither" && last.is(and, andThen) && ts.at(i+1).is(copula):
			plain[len(plain)-1] = term{span: t.span, role: or, sense: "nor"}
		default:
			plain = append(plain, t)
		}
	}
	return plain
}

// reasonOf returns the reason of a single limitation, or false if the terms are none.
func reasonOf(ts termList, isMarked bool) (string, bool) {
	var shape []byte
	for i, t := range ts {
		letter := shapeLetter[t.role]
		switch {
		case t.is(extent, measuring, figure, stock, tally, exception, replacing, undetermined, limited, respectively):
			return "", false
		case t.is(itemRoles...), t.is(jawWord) && ts.at(i+1).is(toothWord):
			letter = 'I'
		case t.sense == "nor" && i == 0:
			letter = pick(ts.has(assessed), "N", "O")[0]
		case t.is(or) && ts.at(i+1).is(unassessed, because, reason, outside), t.is(because) && strings.HasSuffix(string(shape), "I") && ts.at(i+1).is(itemRoles...),
			t.sense == "to" && !slices.Contains(shape, 'R'):
			return "", false
		case t.is(or) && t.sense == "" && string(shape) == "I" && ts[i:].has(unassessed) && !ts[i:].has(negation, notExcluded) && !ts[:i].last(nearness, canal).is(nearness):
			// "A or B was not assessed" does not say which.
			return "", false
		case t.sense == "nor" && !slices.Contains(shape, 'N') && slices.Contains(shape, 'R'):
			letter = 'L'
		case t.is(likewise) && (!ts.at(i+1).is(copula) && t.sense == "" || !slices.Contains(shape, 'R') || !ts[i:].has(itemRoles...)), t.is(affirmation) && ts.at(ts.skip(i, copula)).is(reason):
			continue
		case t.is(copula) && ts.at(i+1).is(itemRoles...) && !ts[:i].has(negation, likewise, or, unassessed, reason, outside, notExcluded):
			// "The scan shows caries, and crowns were not assessed."
			return "", false
		}
		if letter != 0 && (len(shape) == 0 || letter != shape[len(shape)-1] || letter == 'N' || letter == 'R') {
			shape = append(shape, letter)
		}
	}
	why := ts.first(reason, outside).sense
	switch {
	case unexcluded.Match(shape):
		return notRuledOut, true
	case withoutOne.Match(shape):
		if !ts.has(topic) && ts.has(likewise, or) {
			return sameReason, true
		}
		return "", ts.has(topic)
	case withReason.Match(shape) || string(shape) == "IORLIA":
		// "A crown at 36 (metal artefact)" would read as a finding.
		return string(why), isMarked || why == unreliable || !ts.has(noun, adjective, nearness, course) || why == outOfView && ts.has(copula)
	}
	return "", false
}

// items leaves open each item of one limitation.
func (r *strictReader) items(group termList, why string) error {
	var all []*phrase
	var at termList
	lead, isNew := term{}, true
	for i, t := range group {
		// "The proximity of teeth and lesions to the canal" is one item.
		isInside := t.is(and, or) && !isNew && len(all) > 0 && all[len(all)-1].has(nearness) && !all[len(all)-1].has(canal, pronoun) && group[i:].has(canal)
		switch {
		case t.sense == "for" && len(all) == 1 && all[0].has(teeth) && all[0].only(teeth, preposition) && isOfTeeth(group.at(i+1)):
			// "Position 21 was not assessed for crowns."
			at, all = all[0].all(teeth), nil
		case isInside, t.is(filler, padding, copula, affirmation, negation, likewise):
		case t.is(joiners...) && (!t.is(opening) || !group.at(i+1).is(teeth, sideWord)) || shapeLetter[t.role] != 0:
			lead, isNew = t, true
		case t.is(opening):
		case isNew || len(all) == 0:
			all, isNew = append(all, &phrase{termList: termList{t}, lead: lead, borrowed: at}), false
		default:
			all[len(all)-1].termList = append(all[len(all)-1].termList, t)
		}
	}
	all = filter(all, func(p *phrase) bool { return !p.only(pronoun, preposition, toothWord, toward) })
	all = joinPhrases(all, func(before, p *phrase) bool {
		// "Crowns were not assessed at 36."
		return p.only(teeth, sideWord, preposition) && (p.at(0).is(preposition) || p.has(sideWord)) && !p.lead.is(listLeads...) && !p.lead.is(stop) && !before.has(teeth, sideWord)
	})
	for i, p := range slices.Backward(all) {
		if i+1 < len(all) && !all[i+1].lead.is(stop) && p.only(noun, preposition) && isOfTeeth(p.first(noun)) && isOfTeeth(all[i+1].first(noun)) {
			p.borrowed = all[i+1].whole().all(teeth)
		}
	}
	for i, p := range all {
		if i > 0 && p.has(pronoun) && !p.has(canal, sideWord) && p.has(running, nearness) {
			p.borrowed = all[i-1].all(canal, sideWord)
		} else if i > 0 && p.only(teeth, preposition) && p.first(teeth).located && all[i-1].has(noun) && !p.lead.is(stop) {
			p.borrowed = all[i-1].all(noun)
		}
		if p.only(canal, sideWord) && i+1 < len(all) && all[i+1].has(pronoun) {
			continue
		}
		r.frontedSide, r.frontedJaw = "", ""
		a, err := r.setting(&phrase{termList: anySide(p.whole())})
		if err != nil {
			return err
		}
		a.polarity, a.qualifier = polarityUnknown, why
		said, err := r.item(p, a)
		if err != nil {
			return err
		}
		r.assertions = append(r.assertions, said...)
	}
	return nil
}

// anySide reads "either side" as both, as it is under a denial.
func anySide(ts termList) termList {
	for i := range ts {
		if ts[i].sense == either {
			ts[i].sense = both
		}
	}
	return ts
}

func (r *strictReader) item(p *phrase, a assertion) ([]*assertion, error) {
	ts := p.whole()
	each := func(labels ...evidence.Label) (said []*assertion) {
		for _, label := range labels {
			said = append(said, onEachSide(a, label)...)
		}
		return said
	}
	named, subject := ts.all(noun, adjective), ts.first(structure).sense
	switch label := named.at(0).sense; {
	case ts.has(nearness) && ts.has(canal, pronoun):
		return openNearness(ts, a), cmp.Or(r.uses(p, nearness, canal, toward, teeth, toothWord, noun, sideWord), onlyLesions(named))
	case ts.has(running, course, canal) && ts.has(running, course):
		var said []*assertion
		for _, side := range sidesOf(cmp.Or(evidence.Label(a.side), both)) {
			for _, way := range []evidence.Label{lingual, buccal} {
				if !ts.has(course) || ts.means(way) {
					a.side = side
					said = append(said, each(courses[way][side])...)
				}
			}
		}
		return said, r.uses(p, running, course, canal, sideWord)
	case ts.has(topic) && len(ts.all(topic)) == 1:
		if label = ts.first(topic).sense; label == included && subject != "" {
			a.jaw = ""
			return each(subject), r.uses(p, topic, structure, sideWord)
		}
		if label == evidence.DistanceMM {
			return each(label), r.uses(p, topic, sideWord, teeth, toward, canal)
		} else if owners[label] != nil {
			return each(label), r.uses(p, topic, sideWord, teeth)
		}
		return each(label), r.uses(p, topic, sideWord)
	case subject == evidence.SinusesNotIncluded && (len(named) == 0 || len(named) == 1 && named.means(pathology, evidence.SinusPathology)):
		return each(evidence.SinusPathology), r.uses(p, structure, noun, sideWord)
	case len(named) == 0 && a.teeth == nil && ts.has(toothWord) && a.jaw != "" && a.side == "":
		a.teeth, a.jaw = toothName{jaw: a.jaw}.positions(), ""
		return each(present), r.uses(p, toothWord, jawWord, structure)
	case len(named) == 0 && a.teeth != nil && !a.others:
		return each(present), r.uses(p, teeth, jawWord, structure, sideWord)
	case len(named) == 1 && label == atrophy && a.jaw == "":
		return each(evidence.AtrophyMaxilla, evidence.AtrophyMandible, evidence.AtrophySevere), r.uses(p, noun, sideWord)
	case len(named) == 1 && label == atrophy:
		said, err := atrophyOf(a, a.jaw)
		return said, cmp.Or(err, r.uses(p, noun, jawWord, structure, sideWord))
	case len(named) == 1 && label.Kind() != 0:
		return each(label), r.uses(p, noun, adjective, teeth, toothWord, sideWord)
	}
	return nil, fmt.Errorf("cannot tell what %q leaves open", p.span().in(r.text))
}

func onlyLesions(named termList) error {
	if slices.ContainsFunc(named, func(t term) bool { return t.sense != lesion }) {
		return errSeveral
	}
	return nil
}

func openNearness(ts termList, a assertion) []*assertion {
	isGeneral := !ts.has(teeth, toothWord, noun)
	var said []*assertion
	if isGeneral {
		thirds := a
		thirds.teeth = filter([]evidence.FDI{38, 48}, func(p evidence.FDI) bool { return fits(evidence.Label(a.side), sideOf(p)) })
		thirds.label, thirds.side = evidence.ToothCloseToCanal, ""
		said = append(said, &thirds)
	}
	if isGeneral || ts.has(toothWord) || ts.has(teeth) && !ts.has(noun) {
		said = append(said, onEachSide(a, evidence.ToothCloseToCanal)...)
	}
	if isGeneral || ts.has(noun) {
		said = append(said, onEachSide(a, evidence.LesionCloseToCanal)...)
	}
	return said
}
