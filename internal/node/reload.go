package node

import (
	"context"
	"os"
	"reflect"

	"dentinel/conf"
	"dentinel/internal/node/index"
)

// ReloadOn reads the settings again at each signal, until ctx ends, and takes their peers. No association is dropped,
// and after a fault the old peers stay in force.
func (n *Node) ReloadOn(ctx context.Context, signals <-chan os.Signal, load func() (*conf.Settings, error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		file, err := load()
		if err == nil {
			err = n.peers.Reload(file)
		}
		if n.reloadFailed.Store(err != nil); err != nil {
			n.log.Error("the settings were not reloaded, and the old ones stay in force", "error", err)
			continue
		}
		rest := *file
		rest.Modalities, rest.Destinations = n.settings.Modalities, n.settings.Destinations
		if !reflect.DeepEqual(&rest, n.settings) {
			n.log.Warn("settings other than modalities and destinations have changed; restart the node to apply them")
		}
		n.audit.Note(ctx, index.Entry{Actor: "SIGHUP", Action: "reload peers"})
		s, edits := n.Settings(), n.peers.Edits()
		n.log.Info("peers reloaded", "modalities", len(s.Modalities), "destinations", len(s.Destinations),
			"set_in_console", len(edits.Modalities)+len(edits.Destinations))
	}
}
