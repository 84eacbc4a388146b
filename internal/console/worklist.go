package console

import (
	"slices"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/internal/console/account"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
	"dentinel/pipeline/evidence"
)

// worklistTabs puts first the drafts that wait for a signature, if any destination needs one.
func (c *console) worklistTabs() []tab {
	all := tab{Key: "all", Name: "All unsigned drafts"}
	if slices.ContainsFunc(c.Peers.Destinations(), func(d admin.Destination) bool {
		return d.Release == conf.AfterReview
	}) {
		return []tab{{Key: "review", Name: "Awaiting signature", States: []admin.State{admin.Review}}, all}
	}
	return []tab{all}
}

func (c *console) worklistPage(r *request) error {
	view, err := c.list(r, c.worklistTabs(), admin.Filter{Unsigned: true, Amendments: true})
	if err != nil {
		return err
	}
	if !r.isPoll() {
		c.openReviews.open(r.user, "")
	}
	view.Open = c.openReviews.others(r.user)
	return r.show("worklist", page{Title: "Worklist", Section: "worklist", Data: view})
}

// nextCase returns the review page of the draft that follows a job in the worklist, going round
// and passing over those that a colleague has open; or "".
func (c *console) nextCase(r *request, after admin.Job) (string, error) {
	const lookAhead = 100
	drafts, err := c.Scans.List(r.Context(), admin.Filter{
		Unsigned: true, States: c.worklistTabs()[0].States, Limit: lookAhead,
	})
	taken := c.openReviews.others(r.user)
	free := slices.DeleteFunc(drafts.Items, func(j admin.Job) bool { return j.Scan == after.Scan || taken[j.Scan] != "" })
	if len(free) == 0 {
		return "", err
	}
	later := slices.IndexFunc(free, func(j admin.Job) bool { return j.Created.After(after.Created) })
	return "/studies/" + free[max(later, 0)].Scan + "/review", err
}

// openReviews remembers which case each reporter last had open. It only avoids double work: a draft's version is what
// prevents overwriting.
type openReviews struct{ byAccount sync.Map }

type openReview struct {
	scan, fullName string
	seen           time.Time
}

// A review page reports every few seconds, or once a minute from a tab in the background.
const readingLasts = 90 * time.Second

func (all *openReviews) open(a account.Account, scan string) {
	all.byAccount.Store(a.Name, openReview{scan, a.FullName, time.Now()})
}

// others returns, by scan, who else has it open.
func (all *openReviews) others(a account.Account) map[string]string {
	names := map[string]string{}
	for name, value := range all.byAccount.Range {
		if r, _ := value.(openReview); name != a.Name && time.Since(r.seen) < readingLasts {
			names[r.scan] = r.fullName
		}
	}
	return names
}

type acceptanceView struct {
	Reports int
	Tables  []rateTable
}

type rateTable struct {
	Title string
	Rates []review.Rate
}

func (c *console) acceptancePage(r *request) error {
	rates, err := c.reviews.Rates(r.Context())
	if err != nil {
		return err
	}
	for i := range rates.ByLabel {
		rates.ByLabel[i].Key = capital(evidence.Label(rates.ByLabel[i].Key).Name())
	}
	var tables []rateTable
	if rates.Reports > 0 {
		tables = []rateTable{{"Model", rates.ByModel}, {"Scanner", rates.ByScanner}, {"Finding", rates.ByLabel}}
	}
	return r.show("acceptance", page{
		Title: "Acceptance", Section: "acceptance", Data: acceptanceView{rates.Reports, tables},
	})
}
