package api

import (
	"reflect"

	"driftless/internal/stack"
)

// What travels for the methods whose arguments and results are no struct of their own. An answer
// is always an object, so that it can grow.
type (
	nothing  struct{}
	oneStack struct {
		Stack stack.ID `json:"stack"`
	}
	manyStacks struct {
		Stacks []string `json:"stacks"`
	}
	outputsQuery struct {
		Stack         stack.ID `json:"stack"`
		ShowSensitive bool     `json:"show_sensitive"`
	}
	previewRequest struct {
		Stack stack.ID `json:"stack"`
		Ref   string   `json:"ref"`
	}
	unprotectRequest struct {
		Stack     stack.ID        `json:"stack"`
		Addresses []stack.Address `json:"addresses"`
	}
	unlockRequest struct {
		Stack  stack.ID `json:"stack"`
		LockID string   `json:"lock_id"`
	}
	snapshotQuery struct {
		Stack    stack.ID         `json:"stack"`
		Snapshot stack.SnapshotID `json:"snapshot"`
	}
	diffQuery struct {
		Stack stack.ID         `json:"stack"`
		From  stack.SnapshotID `json:"from"`
		To    stack.SnapshotID `json:"to"`
	}

	stackList struct {
		Stacks []Stack `json:"stacks"`
	}
	runList struct {
		Runs []stack.Run `json:"runs"`
	}
	lockHolder struct {
		Lock *stack.Lock `json:"lock"`
	}
	snapshotList struct {
		Snapshots []Snapshot `json:"snapshots"`
	}
	outcomeList struct {
		Outcomes []SnapshotOutcome `json:"outcomes"`
	}
	changeList struct {
		Changes []stack.Change `json:"changes"`
	}
	restoredList struct {
		Restored []Restored `json:"restored"`
	}
)

// WithoutNulls returns a copy of the value whose lists and maps encode as [] and {}, never as null.
func WithoutNulls[T any](value T) T {
	fill(reflect.ValueOf(&value).Elem())
	return value
}

// fill replaces whatever v points to with a copy before it writes there: the original may be shared.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				fill(field)
			}
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 { // Raw JSON, whose null is a value.
			return
		}
		list := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(list, v)
		for i := range list.Len() {
			fill(list.Index(i))
		}
		v.Set(list)
	case reflect.Map:
		table := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			table.SetMapIndex(key, filledCopy(value))
		}
		v.Set(table)
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(filledCopy(v.Elem()).Addr())
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(filledCopy(v.Elem()))
		}
	}
}

func filledCopy(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	fill(clone)
	return clone
}
