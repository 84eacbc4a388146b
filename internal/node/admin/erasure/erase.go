package erasure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dentinel/internal/bank"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/spool"
)

// Folder keeps the receipts, in the data folder. One whose name ends in pendingSuffix is an erasure that is not yet
// complete.
const Folder = "erasures"

const pendingSuffix, doneSuffix = ".pending", ".json"

// Erase removes a patient from every store of the node, whatever is still owed or unsigned.
//
// The bank goes first, since only the patient's details find its cases. Then the receipt is stored without
// those details, and from there on the erasure survives a crash: Resume completes it.
func (p *Patients) Erase(ctx context.Context, by admin.Actor, who Who, dryRun bool) (r Receipt, err error) {
	err = p.node.Node.Dir.WithSpare(func() error {
		r, err = p.erase(ctx, by, who, dryRun)
		return err
	})
	return r, err
}

func (p *Patients) erase(ctx context.Context, by admin.Actor, who Who, dryRun bool) (Receipt, error) {
	who, err := who.checked()
	if err != nil {
		return Receipt{}, err
	}
	if !dryRun {
		p.erasing.Lock()
		defer p.erasing.Unlock()
		ctx = context.WithoutCancel(ctx)
		if err := p.resume(ctx); err != nil {
			return Receipt{}, err
		}
	}
	s, err := p.search(ctx, by, who)
	if err == nil && !dryRun && len(s.hashed) == 0 { // Rows that a deletion or retention took may have left fragments.
		err = p.node.Node.Index.Rebuild(ctx, p.node.Node.Dir.Path(datadir.Work))
	}
	if err := cmp.Or(err, s.single()); err != nil {
		return Receipt{}, err
	}
	for _, arriving := range p.node.Node.Spool.Active() {
		if arriving.Feeds > 0 && slices.ContainsFunc(s.Scans, func(scan Scan) bool { return scan.ID == arriving.ID }) {
			return Receipt{}, admin.Fail(admin.ErrConflict,
				"a scan of this patient is being sent right now; try again when that has ended")
		}
	}
	if dryRun {
		return s.Receipt, p.node.Audit.Record(ctx, by, admin.Entry{Action: findAction, Detail: "dry run of an erasure"})
	}

	if s.BankCases, err = bank.Erase(string(p.node.Node.Settings().Bank.Dir), who.matchesCase); err != nil {
		return Receipt{}, admin.Fail(admin.ErrConflict,
			"nothing was erased, since the bank cannot be changed (%v); let the node's user write its folder", err)
	}
	// An update that is in doubt names the patient on somebody else's scan, which stays.
	for _, u := range s.updates {
		if err := p.node.Node.Index.WithdrawUpdate(ctx, u); err != nil {
			return Receipt{}, err
		}
	}
	s.ID = s.Time.UTC().Format("20060102T150405.000000Z")
	if err := p.store(s.Receipt, pendingSuffix); err != nil {
		return Receipt{}, err
	}
	return p.complete(ctx, by, s.Receipt)
}

// Resume completes the erasures that a crash or an error cut short.
func (p *Patients) Resume(ctx context.Context) error {
	p.erasing.Lock()
	defer p.erasing.Unlock()
	return p.node.Node.Dir.WithSpare(func() error { return p.resume(ctx) })
}

func (p *Patients) resume(ctx context.Context) error {
	entries, err := os.ReadDir(p.node.Node.Dir.Path(Folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), pendingSuffix) {
			continue
		}
		var receipt Receipt
		text, fault := os.ReadFile(p.node.Node.Dir.Path(Folder, entry.Name()))
		if fault = cmp.Or(fault, json.Unmarshal(text, &receipt)); fault == nil {
			_, fault = p.complete(ctx, admin.Actor{Name: receipt.By}, receipt)
		}
		err = errors.Join(err, fault)
	}
	return err
}

// complete may be run again from any point.
func (p *Patients) complete(ctx context.Context, by admin.Actor, r Receipt) (Receipt, error) {
	node := p.node.Node
	unfinished := func(err error) (Receipt, error) {
		return Receipt{}, fmt.Errorf(
			"erasure %s is not complete (%w); run it again, or restart the node, which completes it", r.ID, err)
	}
	unlinked := slices.Clone(r.FormerScans)
	for _, scan := range r.Scans {
		unlinked = append(unlinked, scan.ID)
		err := p.node.Scans.Delete(ctx, by, scan.ID, true)
		if errors.Is(err, admin.ErrNotFound) {
			err = p.sweep(ctx, scan.ID)
		}
		if errors.Is(err, admin.ErrUnreachable) {
			r.Notes = slices.Compact(append(r.Notes,
				"NATS or a worker did not answer. The copies there are removed as soon as it does."))
		} else if err != nil {
			return unfinished(err)
		}
	}
	if err := node.Index.Unlink(ctx, unlinked); err != nil {
		return unfinished(err)
	}
	if err := node.Index.Rebuild(ctx, node.Dir.Path(datadir.Work)); err != nil {
		return unfinished(err)
	}
	r.Erased = true
	detail := fmt.Sprintf("receipt %s: %d scans, %d cases of the bank", r.ID, len(r.Scans), r.BankCases)
	if err := errors.Join(p.node.Audit.Record(ctx, by, admin.Entry{Action: eraseAction, Detail: detail}),
		p.store(r, doneSuffix)); err != nil {
		return unfinished(err)
	}
	if err := cmp.Or(os.Remove(node.Dir.Path(Folder, r.ID+pendingSuffix)),
		datadir.Sync(node.Dir.Path(Folder))); err != nil {
		return unfinished(err)
	}
	node.Log.Info("patient erased", "receipt", filepath.Join(Folder, r.ID+doneSuffix), "user", by.Name,
		"scans", len(r.Scans))
	return r, nil
}

// sweep removes what may be left of a series that the index no longer has.
func (p *Patients) sweep(ctx context.Context, seriesID string) error {
	node := p.node.Node
	node.Removals.Lock()
	err := node.Spool.Discard(seriesID, func() error { return nil })
	node.Removals.Unlock()
	if errors.Is(err, spool.ErrBeingFed) {
		return admin.Fail(admin.ErrConflict, "%v", err)
	} else if err == nil && node.Work.Purge(ctx, seriesID) != nil {
		return admin.ErrUnreachable
	}
	return err
}

// store writes a receipt without the patient's details.
func (p *Patients) store(r Receipt, suffix string) error {
	dir := p.node.Node.Dir
	r.Patients = nil
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(dir.Path(Folder), 0o700), datadir.Sync(dir.Path())); err != nil {
		return err
	}
	return dir.WriteFile(filepath.Join(Folder, r.ID+suffix), append(text, '\n'))
}
