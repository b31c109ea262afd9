#include "pg/copy_messages.h"

// libpq-be.h needs the headers of Kerberos and OpenSSL, which packages of the server's headers do not bring along. Of
// all that it defines, libpq.h only points to two types.
#define LIBPQ_BE_H
struct ClientSocket;
struct Port;

extern "C" {
#include <libpq/libpq.h>
#include <libpq/pqformat.h>
}

// HOLD_CANCEL_INTERRUPTS counts in a volatile.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wdeprecated-volatile"
#endif

namespace zipper {
namespace {

constexpr char kCopyInResponse = 'G';
constexpr char kCopyOutResponse = 'H';
constexpr char kCopyData = 'd';
constexpr char kCopyDone = 'c';
constexpr char kCopyFail = 'f';
constexpr char kFlush = 'H';
constexpr char kSync = 'S';

void begin_copy(char response) {
  if (whereToSendOutput != DestRemote) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("this session has no client"));
  }
  StringInfoData message;
  pq_beginmessage(&message, response);
  pq_sendbyte(&message, 1);   // binary
  pq_sendint16(&message, 0);  // columns
  pq_endmessage(&message);
  pq_flush();
}

}  // namespace

void begin_copy_out() { begin_copy(kCopyOutResponse); }

// A client that has gone is noticed at the next check for interrupts.
void send_copy_data(const void* bytes, std::size_t size) {
  pq_putmessage(kCopyData, static_cast<const char*>(bytes), size);
}

void end_copy_out() { pq_putemptymessage(kCopyDone); }

void begin_copy_in() { begin_copy(kCopyInResponse); }

bool receive_copy_data(StringInfo message) {
  while (true) {
    // A cancel in the middle of a message would lose the protocol's step.
    HOLD_CANCEL_INTERRUPTS();
    pq_startmsgread();
    const int type = pq_getbyte();
    if (type == EOF || pq_getmessage(message, PQ_LARGE_MESSAGE_LIMIT) != 0) {
      ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE), errmsg("the client went away while it was sending rows"));
    }
    RESUME_CANCEL_INTERRUPTS();
    CHECK_FOR_INTERRUPTS();
    if (type == kCopyData || type == kCopyDone) return type == kCopyData;
    if (type == kCopyFail) {
      ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED), errmsg("the client gave up: %s", pq_getmsgstring(message)));
    }
    // A client sends these before it learns that the statement copies.
    if (type != kFlush && type != kSync) {
      ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION), errmsg("unexpected message type 0x%02X among rows", type));
    }
  }
}

}  // namespace zipper
