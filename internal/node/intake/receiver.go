// Package intake takes instances into the spool, from C-STORE and from watched folders, and turns each series into
// a job once it is complete. It also answers Storage Commitment requests.
package intake

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"syscall"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/spool"
)

const standardRoot = "1.2.840.10008."

// Receiver stores what one association sends.
type Receiver struct {
	// OnStore may be nil. The size of an instance that was not stored is 0.
	OnStore func(size int64, err error)

	feed     *spool.Feed
	syntaxes []string // that a volume may have
	log      *slog.Logger
	received int
}

// NewReceiver returns the dimse.StoreHandler for an association with a modality. It calls ended for each scan when the
// association is done with it.
func NewReceiver(s *spool.Spool, modality spool.Sender, ended func(scanID string), log *slog.Logger) *Receiver {
	feed := s.Association(modality)
	feed.Ended = ended
	return &Receiver{feed: feed, syntaxes: dicom.Syntaxes(), log: log.With("sender", modality.Name)}
}

// Accepts takes whatever else a study holds, private classes too, so that a scanner's send never fails
// over a dose report. A volume must come in a syntax that we can decode, and its sender then falls back on one.
func (r *Receiver) Accepts(classUID, syntaxUID string) bool {
	if dicom.IsVolumeClass(classUID) {
		return slices.Contains(r.syntaxes, syntaxUID)
	}
	storage := dimse.IsStorageClass(classUID) || !strings.HasPrefix(classUID, standardRoot)
	return storage && strings.HasPrefix(syntaxUID+".", dicom.ImplicitVRLittleEndian+".")
}

// Store returns nil once the instance is on disk.
func (r *Receiver) Store(_ context.Context, request *dimse.StoreRequest) error {
	meta := dicom.Meta{SOPClassUID: request.ClassUID, SOPInstanceUID: request.InstanceUID, TransferSyntax: request.Syntax}
	before := r.feed.Bytes
	err := r.feed.Add(meta, request.Data)
	if r.OnStore != nil {
		r.OnStore(r.feed.Bytes-before, err)
	}
	answer := func(status dimse.Status, comment string) error {
		return errors.Join(&dimse.StatusError{Status: status, Comment: comment}, err)
	}
	switch _, decided := errors.AsType[*dimse.StatusError](err); {
	case err == nil:
		r.received++
	case decided:
	case errors.Is(err, datadir.ErrFull), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return answer(dimse.StatusOutOfResources, "The disk is full; send again later")
	case errors.Is(err, spool.ErrIdentity):
		return answer(dimse.StatusDataSetMismatch, "A study, series, instance or class UID is missing")
	case errors.Is(err, spool.ErrTooManyPatients):
		return answer(dimse.StatusDataSetMismatch, "The series has come under too many patients")
	case errors.Is(err, spool.ErrUnreadable):
		return answer(dimse.StatusCannotUnderstand, "The data set cannot be read")
	}
	return err
}

// Closed ends the association's feed: in good order if cause is nil.
func (r *Receiver) Closed(cause error) {
	var err error
	if errors.Is(cause, dimse.ErrIdle) {
		err = r.feed.CloseSilent()
	} else {
		err = r.feed.Close(cause == nil)
	}
	if err != nil {
		r.log.Error("cannot record the end of an association", "error", err)
	}
	if r.received > 0 {
		r.log.Debug("received", "instances", r.received, "released", cause == nil)
	}
}
