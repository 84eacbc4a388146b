package node

import (
	"context"
	"os"
	"reflect"

	"dentinel/conf"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/store/index"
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
		n.warnOfOverrides()
		n.log.Info("peers reloaded", "modalities", len(n.Settings().Modalities),
			"destinations", len(n.Settings().Destinations))
	}
}

func (n *Node) warnOfOverrides() {
	if names := n.peers.Overridden(); names != nil {
		n.log.Warn("the settings file does not count for peers that were changed in the console; change them there, "+
			"or take them out of "+peers.File, "peers", names)
	}
}
