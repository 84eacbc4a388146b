// Package peers keeps the modalities and destinations that are in force: the settings file's, with an administrator's
// edits on top.
package peers

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"dentinel/conf"
	"dentinel/internal/node/store/datadir"
)

// File holds the edits, in the data folder.
const File = "peers.json"

// Edits add or replace peers, by AE title and by name. A nil entry removes one of the file's.
type Edits struct {
	Modalities   map[string]*conf.Modality    `json:"modalities"`
	Destinations map[string]*conf.Destination `json:"destinations"`
}

func readEdits(path string) (e Edits, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return e, nil
	} else if err != nil {
		return e, err
	}
	if err := json.Unmarshal(text, &e); err != nil {
		return e, fmt.Errorf("%s is damaged (%w); restore it from a backup, or remove it and add its peers again", path, err)
	}
	return e, nil
}

func (e Edits) apply(file *conf.Settings) (*conf.Settings, error) {
	return file.WithPeers(overlay(file.Modalities, e.Modalities, title), overlay(file.Destinations, e.Destinations, name))
}

func title(m conf.Modality) string   { return string(m.AETitle) }
func name(d conf.Destination) string { return d.Name }

func overlay[Peer any](file []Peer, edits map[string]*Peer, key func(Peer) string) []Peer {
	peers := slices.DeleteFunc(slices.Clone(file), func(p Peer) bool {
		_, edited := edits[key(p)]
		return edited
	})
	for _, key := range slices.Sorted(maps.Keys(edits)) {
		if edits[key] != nil {
			peers = append(peers, *edits[key])
		}
	}
	return peers
}

// Effective returns the settings with the peers that a node would use. It needs no lock on the data folder.
func Effective(file *conf.Settings) (*conf.Settings, error) {
	state, err := load(file)
	return state.settings, err
}

func load(file *conf.Settings) (s state, err error) {
	path := filepath.Join(string(file.DataDir), File)
	if s.edits, err = readEdits(path); err != nil {
		return s, err
	}
	s.file = file
	if s.settings, err = s.edits.apply(file); err != nil {
		return s,
			fmt.Errorf("the settings do not fit the console's changes to peers (%w); undo your edit and change those "+
				"first, or fix %s", err, path)
	}
	return s, nil
}

// Modality finds one by its AE title.
func Modality(s *conf.Settings, aeTitle string) (conf.Modality, bool) {
	return find(s.Modalities, title, aeTitle)
}

// Destination finds one by its name.
func Destination(s *conf.Settings, named string) (conf.Destination, bool) {
	return find(s.Destinations, name, named)
}

func find[Peer any](peers []Peer, key func(Peer) string, wanted string) (peer Peer, ok bool) {
	if i := slices.IndexFunc(peers, func(p Peer) bool { return key(p) == wanted }); i >= 0 {
		return peers[i], true
	}
	return peer, false
}

// Registry holds the settings in force. It is safe for concurrent use.
type Registry struct {
	dir     *datadir.Dir
	changed func()

	changing sync.Mutex
	state    atomic.Pointer[state]
}

// A state is never changed once it is in force.
type state struct {
	file     *conf.Settings
	edits    Edits
	settings *conf.Settings
}

// Open reads the edits. The registry calls changed after each change.
func Open(file *conf.Settings, dir *datadir.Dir, changed func()) (*Registry, error) {
	s, err := load(file)
	r := &Registry{dir: dir, changed: changed}
	r.state.Store(&s)
	return r, err
}

// Settings returns those in force, which the caller must not change. After a change it returns another pointer.
func (r *Registry) Settings() *conf.Settings { return r.state.Load().settings }

// Edits returns those in force, which the caller must not change.
func (r *Registry) Edits() Edits { return r.state.Load().edits }

// Overridden lists the file's peers that an edit replaces or removes.
func (r *Registry) Overridden() (keys []string) {
	s := r.state.Load()
	for key := range s.edits.Modalities {
		if _, inFile := Modality(s.file, key); inFile {
			keys = append(keys, key)
		}
	}
	for key := range s.edits.Destinations {
		if _, inFile := Destination(s.file, key); inFile {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Reload takes the peers, and nothing else, from settings that were read anew. After an error the old ones stay in
// force.
func (r *Registry) Reload(file *conf.Settings) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	running := *r.state.Load().file
	running.Modalities, running.Destinations = file.Modalities, file.Destinations
	next, err := load(&running)
	if err != nil {
		return err
	}
	r.state.Store(&next)
	r.changed()
	return nil
}

// ErrStale refuses a change that was made to an earlier version of a peer.
var ErrStale = errors.New("somebody has changed or removed it since you opened it, so nothing was saved; " +
	"open it again, and repeat what still applies")

// Version changes with each setting of a peer that its form shows. That leaves out a password and a token.
func Version(peer any) string {
	if d, ok := peer.(conf.Destination); ok {
		d.Password, d.Token = "", ""
		peer = d
	}
	text, _ := json.Marshal(peer) // A peer can always be marshalled.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// SetModality adds, replaces or with nil removes a modality. A version, unless it is empty, must be that of the one in
// force. An error about the settings is a *conf.Fault.
func (r *Registry) SetModality(aeTitle string, m *conf.Modality, version string) error {
	return r.edit(func(s *state) error {
		if old, _ := Modality(s.settings, aeTitle); version != "" && version != Version(old) {
			return ErrStale
		}
		_, inFile := Modality(s.file, aeTitle)
		s.edits.Modalities = with(s.edits.Modalities, aeTitle, m, inFile)
		return nil
	})
}

// SetDestination is like SetModality.
func (r *Registry) SetDestination(named string, d *conf.Destination, version string) error {
	return r.edit(func(s *state) error {
		if old, _ := Destination(s.settings, named); version != "" && version != Version(old) {
			return ErrStale
		}
		_, inFile := Destination(s.file, named)
		s.edits.Destinations = with(s.edits.Destinations, named, d, inFile)
		return nil
	})
}

func with[Peer any](edits map[string]*Peer, key string, peer *Peer, inFile bool) map[string]*Peer {
	next := map[string]*Peer{}
	maps.Copy(next, edits)
	if next[key] = peer; peer == nil && !inFile {
		delete(next, key)
	}
	return next
}

func (r *Registry) edit(change func(*state) error) (err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	next := *r.state.Load()
	if err := change(&next); err != nil {
		return err
	}
	if next.settings, err = next.edits.apply(next.file); err != nil {
		return err
	}
	text, err := json.MarshalIndent(next.edits, "", "  ")
	if err != nil {
		return err
	}
	if err := r.dir.WriteFile(File, append(text, '\n')); err != nil {
		return err
	}
	r.state.Store(&next)
	r.changed()
	return nil
}
