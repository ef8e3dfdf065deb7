package eventlog

import "iter"

// First returns a query's first result, or nil if it has none.
func First[T any](results iter.Seq2[*T, error]) (*T, error) {
	for result, err := range results {
		return result, err
	}
	return nil, nil
}

// Collect returns all of a query's results.
func Collect[T any](results iter.Seq2[*T, error]) (all []*T, err error) {
	for result, err := range results {
		if err != nil {
			return all, err
		}
		all = append(all, result)
	}
	return all, nil
}

// Limit yields a query's first results, up to a positive number of them.
func Limit[T any](results iter.Seq2[*T, error], most int) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		left := most
		for result, err := range results {
			left--
			if !yield(result, err) || left == 0 {
				return
			}
		}
	}
}

func where[T any](results iter.Seq2[*T, error], wanted func(*T) bool) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for result, err := range results {
			if (err != nil || wanted(result)) && !yield(result, err) {
				return
			}
		}
	}
}
