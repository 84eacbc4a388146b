package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"dentinel/internal/bank"
	"dentinel/pipeline/evidence"
)

// A problem is what a dentist writes of one condition. Wordings are parted by |, and @ stands for the teeth.
type problem struct {
	label evidence.Label // "" for one that no scan shows
	noted float64        // the chance that the record has it
	texts bank.Record
}

var problems = []problem{
	{evidence.Impacted, 0.9, bank.Record{
		bank.Complaint: "Swollen gum behind the back teeth for a week.|Wants a wisdom tooth out.",
		bank.History: "The gum has swollen twice in the past 12 months.|Food has been caught behind the last tooth " +
			"for 3 months.",
		bank.OralCheck: "@ unerupted, with red gum over the crown.|@ partly erupted and tilted forward, " +
			"no pain on percussion.",
		bank.Diagnosis: "@ impacted tooth (K01.100).|@ impaction (K01.100).",
		bank.Plan: "Extraction of @.|Elective extraction of the impacted teeth.|Surgical removal of @ under local " +
			"anaesthesia.",
		bank.Treatment: "@ removed after sectioning, under 1.7 ml of articaine. Wound sutured.",
		bank.Advice: "Bite on the gauze for 30 minutes. Do not rinse for 24 hours.|Amoxicillin 500 mg three times a " +
			"day. Sutures out in 7 days.",
	}},
	{evidence.RootRemnant, 0.9, bank.Record{
		bank.Complaint: "A broken tooth.", bank.History: "The crown broke off 11 months ago, without pain.",
		bank.OralCheck: "@ broken down to the gum.|@ residual root, slightly loose.",
		bank.Diagnosis: "@ residual root (K08.300).|@ retained root (K08.302).",
		bank.Plan:      "Extraction of @.", bank.Treatment: "@ lifted out and the socket cleaned.",
		bank.Advice: "Do not rinse for 24 hours.",
	}},
	{evidence.Missing, 0.8, bank.Record{
		bank.Complaint: "Missing teeth make it hard to chew.|Asks about implants.",
		bank.History: "Teeth were taken out 2 years ago and never replaced.|Has chewed on one side since an extraction " +
			"18 months ago.",
		bank.OralCheck: "@ missing, with healed mucosa.|@ missing, and the ridge is narrow.",
		bank.Diagnosis: "@ missing teeth (K08.100).|@ dentition defect (K08.104).|Dentition defect (K08.100).",
		bank.Plan: "Implant restoration of @.|Implants or a removable denture for the missing teeth.|Implant " +
			"placement at @ after bone grafting.",
		bank.Treatment: "Options and costs explained.|Implant of 4.1*12 mm placed with a torque of 35 Ncm.",
		bank.Advice:    "Avoid hard food.|Come back in 3 months.",
	}},
	{evidence.Caries, 0.8, bank.Record{
		bank.Complaint: "A tooth is sensitive to sweets.", bank.History: "Sensitive for 2 weeks, with no pain at night.",
		bank.OralCheck: "@ cavity into dentine, tender to the probe.",
		bank.Diagnosis: "@ caries (K02.900).|@ deep caries (K02.100).",
		bank.Plan:      "Resin filling of @.", bank.Treatment: "@ excavated and filled with resin.",
		bank.Advice: "Eat less sugar.",
	}},
	{evidence.LesionRelated, 0.8, bank.Record{
		bank.Complaint: "Pain on biting.", bank.History: "A dull ache on biting for 14 days.",
		bank.OralCheck: "@ tender to percussion, with no response to cold.",
		bank.Diagnosis: "@ chronic apical periodontitis (K04.500).",
		bank.Plan:      "Root canal treatment of @.", bank.Treatment: "@ opened and dressed with calcium hydroxide.",
		bank.Advice: "Come back in 14 days.",
	}},
	{"", 0.25, bank.Record{
		bank.Complaint: "Toothache at night.", bank.History: "Throbbing pain for 3 days, worse with heat.",
		bank.OralCheck: "@ lingering pain to cold.", bank.Diagnosis: "@ acute pulpitis (K04.001).",
		bank.Plan: "Root canal treatment of @.", bank.Treatment: "@ pulp removed, working length 21 mm.",
		bank.Advice: "Ibuprofen if it hurts.",
	}},
	{evidence.Periodontitis, 0.8, bank.Record{
		bank.Complaint: "Bleeding gums.", bank.History: "The gums have bled on brushing for a year.",
		bank.OralCheck: "Calculus and pockets of 4 to 6 mm, bleeding on probing.",
		bank.Diagnosis: "Chronic periodontitis (K05.300).",
		bank.Plan:      "Periodontal treatment.|Scaling and root planing.", bank.Treatment: "Ultrasonic scaling.",
		bank.Advice: "Use dental floss daily.",
	}},
	{evidence.Restoration, 0.4, bank.Record{bank.OralCheck: "@ filled, with sound margins."}},
	{evidence.Crown, 0.4, bank.Record{bank.OralCheck: "@ crowned, and the fit is good."}},
}

var routine = bank.Record{
	bank.Complaint: "A check-up.", bank.History: "No complaint.",
	bank.OralCheck: "Oral hygiene is fair.|The mucosa looks healthy.",
	bank.Treatment: "Examination and CBCT.",
	bank.Advice:    "Maintain oral hygiene. Return if there is any discomfort.|Regular check-ups.|Keep good oral hygiene.",
}

// visit writes a record as a dentist might: of some findings only, with one of them as the reason for the visit.
func visit(truth evidence.Record, random *rand.Rand) bank.Record {
	record := bank.Record{}
	write := func(texts bank.Record, teeth string) {
		for _, field := range bank.Fields() {
			once := field == bank.Complaint || field == bank.History || field == bank.Treatment
			if wordings := strings.Split(texts[field], "|"); !once || record[field] == "" {
				record[field] = strings.TrimSpace(record[field] + " " +
					strings.ReplaceAll(wordings[random.IntN(len(wordings))], "@", teeth))
			}
		}
	}
	for _, i := range random.Perm(len(problems)) {
		if teeth, found := problems[i].in(truth, random); found && random.Float64() < problems[i].noted {
			write(problems[i].texts, teeth)
		}
	}
	write(routine, "")
	return record
}

func (p problem) in(truth evidence.Record, random *rand.Rand) (teeth string, found bool) {
	if p.label == "" {
		tooth := evidence.Positions()[random.IntN(32)]
		return fmt.Sprint("*", tooth), truth.Teeth[tooth].State == evidence.Present
	}
	var named []string
	for _, f := range truth.Findings {
		if f.Label == p.label && (f.Label != evidence.Missing || !f.Tooth.ThirdMolar()) {
			named = append(named, fmt.Sprint("*", f.Tooth))
		}
	}
	return strings.Join(named, ", "), len(named) > 0
}
