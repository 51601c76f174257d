package expr

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// decode reads a valid value.
func decode(raw json.RawMessage) ref.Val {
	if text, ok := jsonv.AsString(raw); ok {
		return types.String(text)
	}
	if raw[0] >= '0' && raw[0] <= '9' {
		return parseNumber(string(bytes.TrimSpace(raw)))
	}
	decoded, _ := jsonv.Decode(raw)
	return toCEL(decoded)
}

// toCEL converts what jsonv.Decode returns.
func toCEL(v any) ref.Val {
	switch v := v.(type) {
	case string:
		return types.String(v)
	case bool:
		return types.Bool(v)
	case json.Number:
		return parseNumber(string(v))
	case []any:
		list := make([]ref.Val, len(v))
		for i, element := range v {
			list[i] = toCEL(element)
		}
		return newList(list)
	case map[string]any:
		fields := make(map[ref.Val]ref.Val, len(v))
		for key, field := range v {
			fields[types.String(key)] = toCEL(field)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, fields)
	}
	return types.NullValue
}

// fromCEL converts a result to what jsonv.Encode takes.
func fromCEL(v ref.Val) (any, error) {
	switch v := v.(type) {
	case types.Null:
		return nil, nil
	case types.String, types.Bool:
		return v.Value(), nil
	case types.Int, types.Uint, types.Double, wide:
		return json.Number(digits(v)), nil
	case types.Timestamp, types.Duration:
		return v.ConvertToType(types.StringType).Value(), nil
	case *types.Optional:
		if !v.HasValue() {
			return nil, nil
		}
		return fromCEL(v.GetValue())
	case traits.Lister:
		list := []any{}
		for _, element := range elements(v) {
			value, err := fromCEL(element)
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
		return list, nil
	case traits.Mapper:
		return objectFromCEL(v)
	}
	return nil, fault("JSON cannot hold a value of type " + typeName(v) + "; convert it with string()")
}

func objectFromCEL(m traits.Mapper) (map[string]any, error) {
	keys, ok := sortedKeys(m)
	object := make(map[string]any, len(keys))
	for _, key := range keys {
		name, isText := key.(types.String)
		if ok = isText; !ok {
			break
		}
		value, err := fromCEL(m.Get(key))
		if err != nil {
			return nil, err
		}
		object[string(name)] = value
	}
	if !ok {
		return nil, fault("the keys of an object must be strings; convert them with string()")
	}
	return object, nil
}

func newList(list []ref.Val) ref.Val { return types.NewRefValList(types.DefaultTypeAdapter, list) }

// elements lists a list's elements, or a map's keys in no order.
func elements(v traits.Iterable) []ref.Val {
	list := make([]ref.Val, 0, sizeOf(v))
	for it := v.Iterator(); it.HasNext() == types.True; {
		list = append(list, it.Next())
	}
	return list
}

// sizeOf is the size of a list or a map, and 0 for anything else.
func sizeOf(v any) int {
	if _, ok := v.(traits.Iterable); !ok {
		return 0
	}
	n, _ := v.(traits.Sizer).Size().(types.Int)
	return int(n)
}

// sortedKeys reports false if a key is of a type that has no order.
func sortedKeys(m traits.Mapper) ([]ref.Val, bool) {
	keys := elements(m)
	for _, key := range keys {
		switch key.(type) {
		case types.String, types.Int, types.Uint, types.Bool:
		default:
			return nil, false
		}
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		if byType := cmp.Compare(a.Type().TypeName(), b.Type().TypeName()); byType != 0 {
			return byType
		}
		order, _ := a.(traits.Comparer).Compare(b).(types.Int)
		return int(order)
	})
	return keys, true
}
