package stdlib

import (
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// typingMembers are the names that serve only in annotations.
func typingMembers() map[string]value {
	members := map[string]value{"TYPE_CHECKING": object.False}
	for name := range strings.FieldsSeq(`AbstractSet Annotated Any AnyStr Callable ClassVar Collection Concatenate
		Container ContextManager Counter DefaultDict Deque Dict Final FrozenSet Generator Hashable ItemsView Iterable
		Iterator KeysView List Literal LiteralString Mapping MutableMapping MutableSequence MutableSet Never NoReturn
		NotRequired Optional OrderedDict Required Reversible Self Sequence Set Sized SupportsFloat SupportsIndex
		SupportsInt Text Tuple Type TypeAlias TypeGuard Union Unpack ValuesView`) {
		members[name] = object.NewHint("typing." + name)
	}
	members["_variable"] = object.NewHint("a type variable")
	return members
}
