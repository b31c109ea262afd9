INSERT INTO h (id, registered, tier, name, email, mobile, balance, start_date) SELECT *, :'day' FROM :src;
