UPDATE app SET mobile = s.mobile, balance = s.balance FROM :src s WHERE app.id = s.id;
