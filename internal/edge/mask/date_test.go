package mask

import "testing"

func TestADateIsSoughtInAnySpellingThatCannotBeAnother(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"22/07/1971", "1971-07-22"}: true, {"22/07/1971", "July 22nd, 1971"}: true, {"22.7.1971", "19710722"}: true, {"7/22/1971", "22 jul 1971"}: true,
		{"03/04/1971", "3-4-1971"}: true, {"10/10/2000", "2000-10-10"}: true,
		{"03/04/1971", "1971-04-03"}: false, {"03/04/1971", "04/03/1971"}: false, {"22/07/1971", "22/07/1972"}: false, {"Marta", "March"}: false,
	} {
		s, err := Seek(pair[0])
		if err != nil || s.born(pair[1]) != same {
			t.Errorf("%q: the same is %t (%v)", pair, !same, err)
		}
	}
}
