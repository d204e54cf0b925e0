/* Opens an SQLite database by its descriptor. So a temporary file needs no name, nothing is written beside an
 * input, and a page that the file's end has cut is an error, where SQLite would fill it with zeros. */
#ifndef RP_MODULES_BAGS_SQLITE_FILE_H
#define RP_MODULES_BAGS_SQLITE_FILE_H

#include <sqlite3.h>

/* As sqlite3_open_v2, for reading. The descriptor stays the caller's, and must outlive the connection. */
int rp_sqlite_open_descriptor(int descriptor, sqlite3 **database);

#endif
