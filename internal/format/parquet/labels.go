package parquet

import (
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/format"
)

// noteKey is where a footer keeps Labels.Note.
const noteKey = "weir.note"

// Labels are what a table format adds to a file's footer.
type Labels struct {
	FieldIDs []int32 // of each field, list element, map key and map value, depth first
	Note     string
}

// Label gives labels to an unfinished file of this package's writer.
func Label(f format.File, labels Labels) {
	f.(*file).label = func(tree *schemaTree) {
		ids := labels.FieldIDs
		for i := 1; i < len(tree.elements); i++ {
			if e := &tree.elements[i]; e.RepetitionType.V != meta.Repeated {
				e.FieldID, ids = ids[0], ids[1:]
			}
		}
		tree.notes = []meta.KeyValue{{Key: noteKey, Value: labels.Note}}
	}
}
