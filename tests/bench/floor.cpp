// The least that any program could do with XML files: parse them with pugixml.
#include <pugixml.hpp>
#include <vector>

int main(int argc, char** argv) {
    std::vector<pugi::xml_document> documents(static_cast<std::size_t>(argc - 1));
    for (pugi::xml_document& document : documents) {
        if (!document.load_file(*++argv)) {
            return 1;
        }
    }
    return 0;
}
