#pragma once
#include <string>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

/// What an expression's result rests on, for a caller who must tell "not there" from "not seen".
struct Doubts {
    /// A term that names nothing. Those that were to be subtracted are left out.
    struct Absence {
        std::string term;
        /// What the Error would have said.
        std::string message;
    };
    /// An object that a filter left out, and the attribute that it went by.
    struct Tested {
        Object object;
        std::string attribute;
    };

    std::vector<Absence> absent;
    /// The words of the families that it draws on, such as `gpu`.
    std::vector<std::string> words;
    /// The value is unknown, so the object may belong.
    std::vector<Tested> undecided;
    std::vector<Tested> rejected;
    /// An undecided object may be among the result, as after a subtraction.
    bool may_hold_too_many = false;
    /// As `Selection::picked`.
    bool picked = false;
};

}  // namespace topofile
