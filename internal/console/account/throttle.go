package account

import (
	"fmt"
	"maps"
	"math"
	"sync"
	"time"
)

// After its free guesses, each further one doubles the wait of a name or an address. The wait is
// capped, so that a stranger who guessed cannot keep the owner out for long.
const (
	freeByName    = 5
	freeByAddress = 25 // A whole clinic may share one address.
	longestWait   = 5 * time.Minute
	forgetAfter   = time.Hour
)

// TooSoon is the error for a guess that was not even checked. It says how long to wait.
type TooSoon time.Duration

// Seconds rounds up.
func (t TooSoon) Seconds() int { return int(math.Ceil(time.Duration(t).Seconds())) }

func (t TooSoon) Error() string {
	return fmt.Sprintf("too many wrong passwords; try again in %s", time.Duration(t.Seconds())*time.Second)
}

type throttle struct {
	mu                sync.Mutex
	byName, byAddress map[string]tally
}

type tally struct {
	guesses int
	last    time.Time
}

func (t tally) wait(now time.Time, free int) time.Duration {
	if t.guesses < free {
		return 0
	}
	return t.last.Add(min(2*time.Second<<min(t.guesses-free, 16), longestWait)).Sub(now)
}

// admit counts a guess before it is checked, so that guesses in parallel gain nothing.
func (t *throttle) admit(now time.Time, name, address string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName == nil {
		t.byName, t.byAddress = map[string]tally{}, map[string]tally{}
	}
	name = digest(name) // of bounded size
	if wait := max(t.byName[name].wait(now, freeByName), t.byAddress[address].wait(now, freeByAddress)); wait > 0 {
		return TooSoon(wait)
	}
	count(t.byName, name, now)
	count(t.byAddress, address, now)
	return nil
}

func count(tallies map[string]tally, key string, now time.Time) {
	maps.DeleteFunc(tallies, func(_ string, old tally) bool { return now.Sub(old.last) > forgetAfter })
	tallies[key] = tally{tallies[key].guesses + 1, now}
}

// reset clears a name, and takes back the one guess from the address that turned out right. With no
// address it clears them all, as the owner of a name that was reset may come from any.
func (t *throttle) reset(name, address string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byName, digest(name))
	if address == "" {
		clear(t.byAddress)
	}
	uncount(t.byAddress, address)
}

// refund takes back a guess that could not be checked.
func (t *throttle) refund(name, address string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	uncount(t.byName, digest(name))
	uncount(t.byAddress, address)
}

func uncount(tallies map[string]tally, key string) {
	if old, ok := tallies[key]; ok {
		tallies[key] = tally{old.guesses - 1, old.last}
	}
}
