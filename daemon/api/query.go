package api

import (
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// queryFields names the fields of the struct that in points to as its JSON does.
func queryFields[In any](in *In) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(in).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = value
	}
	return fields
}

// needStack refuses arguments that have a place for one stack and name none. A restore may name all.
func needStack[In any](in In) error {
	fields := queryFields(&in)
	all := fields["all"].IsValid() && fields["all"].Bool()
	if id, has := fields["stack"]; has && id.IsZero() && !all {
		return Errorf(CodeInvalid, `the argument "stack" is missing; give a stack's ID`)
	}
	return nil
}

func encodeQuery[In any](in In) string {
	query := url.Values{}
	for name, field := range queryFields(&in) {
		if field.IsZero() {
			continue
		}
		switch value := field.Interface().(type) {
		case []string:
			query[name] = value
		case time.Time:
			query.Set(name, value.Format(time.RFC3339Nano))
		default:
			query.Set(name, fmt.Sprint(value))
		}
	}
	return query.Encode()
}

// decodeQuery refuses a parameter that it does not know: a misspelt "stacks" would mean every stack.
func decodeQuery[In any](raw string) (in In, err error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return in, Errorf(CodeInvalid, "query: %v", err)
	}
	fields := queryFields(&in)
	for name, values := range query {
		field, known := fields[name]
		if !known {
			return in, Errorf(CodeInvalid, "unknown query parameter %q; see %s", name, openAPIPath)
		}
		if err := setField(field, values); err != nil {
			return in, Errorf(CodeInvalid, "query parameter %q: %v", name, err)
		}
	}
	return in, nil
}

func setField(field reflect.Value, values []string) (err error) {
	if field.Kind() != reflect.Slice && len(values) > 1 {
		return fmt.Errorf("given %d times", len(values))
	}
	switch target := field.Addr().Interface().(type) {
	case *[]string:
		*target = values
	case *bool:
		*target, err = strconv.ParseBool(values[0])
	case *int:
		*target, err = strconv.Atoi(values[0])
	case *time.Time:
		*target, err = time.Parse(time.RFC3339, values[0])
	default:
		field.SetString(values[0])
	}
	return err
}
