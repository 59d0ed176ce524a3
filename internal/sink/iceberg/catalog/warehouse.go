package catalog

import (
	"context"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/store"
)

// locationParts splits a location. It is no URL: a % or ? in its path means itself.
var locationParts = regexp.MustCompile(`(?s)^(?:([A-Za-z][A-Za-z0-9]*):(?://([^/]*))?)?(/.*)$`)

var schemeAliases = map[string]string{"": "file", "s3a": "s3", "s3n": "s3"}

// Warehouse is a store whose files are known by Iceberg's locations.
type Warehouse struct {
	Store store.Store
	Root  *url.URL
}

// Location spells a name in the store as Iceberg does.
func (w Warehouse) Location(name string) string {
	return w.Root.Scheme + "://" + w.Root.Host + path.Join(w.Root.Path, name)
}

// Name returns the name in the store of a location, and halts if it lies elsewhere.
func (w Warehouse) Name(location string) (string, error) {
	if parts := locationParts.FindStringSubmatch(location); parts != nil {
		scheme, host := strings.ToLower(parts[1]), parts[2]
		if alias, ok := schemeAliases[scheme]; ok {
			scheme = alias
		}
		name, within := strings.CutPrefix(path.Clean(parts[3]), strings.TrimSuffix(w.Root.Path, "/")+"/")
		if within && scheme == w.Root.Scheme && (host == "" || strings.EqualFold(host, w.Root.Host)) && fs.ValidPath(name) {
			return name, nil
		}
	}
	return "", halt.Errorf(halt.Failed, "%s lies outside the warehouse %s", location, w.Location("")).
		Try("set sink.url to a directory above the table, spelled as the catalog spells it")
}

// Read returns the content of the file at a location.
func (w Warehouse) Read(ctx context.Context, location string) ([]byte, error) {
	name, err := w.Name(location)
	if err != nil {
		return nil, err
	}
	return w.Store.Read(ctx, name)
}

// Remove deletes the file at a location. One outside the warehouse is left to its owner.
func (w Warehouse) Remove(ctx context.Context, location string) error {
	name, err := w.Name(location)
	if err != nil {
		return nil
	}
	return w.Store.Remove(ctx, name)
}

// NewFile returns the location for a file of the table's metadata.
func (m *Metadata) NewFile(name string) string {
	return strings.TrimRight(m.Location, "/") + "/metadata/" + name
}
