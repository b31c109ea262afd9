// Streams bytes to or from the client in the middle of a statement, with the messages of COPY. The statement must be
// one that returns no rows, or the client would have been told their columns first.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// Each of the two that begin refuses (55000) a session without a client.
void begin_copy_out();
void send_copy_data(const void* bytes, std::size_t size);
void end_copy_out();

void begin_copy_in();
// Puts the next message into `message`, and is false at the end.
bool receive_copy_data(StringInfo message);

}  // namespace zipper
