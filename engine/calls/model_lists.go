package calls

import (
	"fmt"
	"slices"
	"sort"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// maxModelBytes bounds a reply that describes a model. With its closing notes it stays under 48 KB.
const maxModelBytes = 44_000

// geomsList is the list that is cut first.
const geomsList = "geoms"

// modelList is one of a model's lists, with each item as JSON.
type modelList struct {
	name  string
	items []string
}

func listOf[T any](name string, items []T) modelList {
	list, t := modelList{name: name}, reply.New(0)
	for _, item := range items {
		list.items = append(list.items, t.Reset(0).Value(item).String())
	}
	return list
}

// within returns how many of the first items fit into room, and the bytes that they take.
func (l modelList) within(room int) (count, bytes int) {
	for _, item := range l.items {
		if bytes+len(item)+1 > room {
			break
		}
		count, bytes = count+1, bytes+len(item)+1
	}
	return count, bytes
}

func (l modelList) write(t *reply.Text, count int) {
	t.Key(l.name).Raw("[")
	for _, item := range l.items[:count] {
		t.Raw(item)
	}
	t.End(']')
}

// writeLists writes as much of each list as fits, and says how to get the rest.
// The geoms have what the others leave. If those are too long as well, each has an equal share.
func (c *Context) writeLists(t *reply.Text, lists []modelList) {
	if c.AsFormat1 {
		for _, list := range lists {
			list.write(t, len(list.items))
		}
		return
	}
	room := max(maxModelBytes-t.Len(), 0)
	used := func(share int) (total int) {
		for _, list := range lists {
			if _, bytes := list.within(share); list.name != geomsList {
				total += bytes
			}
		}
		return total
	}
	share := sort.Search(room, func(share int) bool { return used(share+1) > room })
	omitted := map[string]int{}
	for _, list := range lists {
		count, _ := list.within(share)
		if list.name == geomsList {
			count, _ = list.within(room - used(room))
		}
		list.write(t, count)
		if count < len(list.items) {
			omitted[list.name] = len(list.items) - count
		}
	}
	if len(omitted) > 0 {
		t.Key("omitted").Value(omitted)
		t.Key("more").Quote("For the rest of a list, call mujoco_model_info with only: its name, and offset: the number shown")
	}
}

func writeOneList(t *reply.Text, lists []modelList, name string, offset int) error {
	var names []string
	for _, list := range lists {
		names = append(names, list.name)
	}
	index := slices.Index(names, name)
	if index < 0 {
		return fmt.Errorf("only: unknown list %q%s", args.Clip(name), args.Suggest(name, names))
	}
	total := len(lists[index].items)
	rest := modelList{name, lists[index].items[min(offset, total):]}
	count, _ := rest.within(maxModelBytes)
	count = max(count, min(len(rest.items), 1)) // one enormous name must not stop the paging
	rest.write(t, count)
	t.Key("total").Int(int64(total))
	if count < len(rest.items) {
		t.Key("next_offset").Int(int64(offset + count))
	}
	return nil
}
